"""The tokens of an exported checkpoint: the alphabet's own, then the two answers and padding."""

from abacist.words import Alphabet

BOS = "<bos>"
OTHER = "<other>"
"""Any symbol that the alphabet does not list. The model has an embedding for it only if the alphabet is open."""
ACCEPT = "<accept>"
REJECT = "<reject>"
PAD = "<pad>"
UNREADABLE = "<unreadable>"
"""A character that the tokenizer cannot read as Abacist does. The model never has an embedding for it."""

ADDED_TOKENS = (ACCEPT, REJECT, PAD)
RESERVED = (BOS, OTHER, *ADDED_TOKENS, UNREADABLE)


def model_tokens(alphabet: Alphabet) -> tuple[str, ...]:
    """The token of each row of the checkpoint's embedding."""
    return (*alphabet.tokens, *ADDED_TOKENS)
