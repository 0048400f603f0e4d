"""The tokens of an exported checkpoint: the model's own, under their own ids, and then any answers and padding."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from abacist.errors import AbacistError
from abacist.model.model import Model
from abacist.results import show
from abacist.words import Alphabet

BOS = "<bos>"
OTHER = "<other>"
"""Any symbol that the alphabet does not list. The model has an embedding for it only if the alphabet is open."""
ACCEPT = "<accept>"
REJECT = "<reject>"
END = "<end>"
"""For a model of next symbols: the word may end here."""
PAD = "<pad>"
UNREADABLE = "<unreadable>"
"""A character that the tokenizer cannot read as Abacist does. The model never has an embedding for it."""

ADDED_TOKENS = (ACCEPT, REJECT, PAD)
"""Those of a model that answers true or false at each position."""


@runtime_checkable
class Prompted(Protocol):
    """A codec that lays a word out as a prompt, after which the model spells an answer."""

    @property
    def prompt(self) -> list[int | list[int]]: ...
    @property
    def results(self) -> list[bool] | list[int]: ...
    @property
    def answers(self) -> list[list[int]]: ...


@dataclass(frozen=True)
class Template:
    """How a word becomes ids, where a symbol has the same id at every place."""

    before: tuple[int, ...]
    symbols: tuple[int, ...]
    after: tuple[int, ...] = ()


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[str, ...]
    """A name for each row of the checkpoint's embedding."""
    outputs: tuple[int, ...]
    """The token whose logit stands for each of the model's outputs. For truth, REJECT follows ACCEPT."""
    stops: tuple[int, ...]
    """The tokens at which generation ends."""
    template: Template | None
    """None if no tokenizer can lay out the word."""
    answer_length: int | None = None
    """For a prompt, how many tokens spell the answer."""

    def id_of(self, name: str) -> int | None:
        return self.tokens.index(name) if name in self.tokens else None


def vocabulary_of(model: Model, alphabet: Alphabet) -> Vocabulary:
    if isinstance(model.codec, Prompted):
        return _prompt_vocabulary(model, model.codec, alphabet)
    if getattr(model.codec, "answer", "truth") == "next":
        return _next_vocabulary(alphabet)
    if (outputs := model.network.readout.bias.size) != 1:
        raise AbacistError(f"an export answers {ACCEPT} or {REJECT} from one output, and this model has {outputs:,}.")
    return truth_vocabulary(alphabet)


def truth_vocabulary(alphabet: Alphabet) -> Vocabulary:
    accept = len(alphabet.tokens)
    answers = (accept, accept + 1)
    return Vocabulary((*alphabet.tokens, *ADDED_TOKENS), answers, answers, _after_bos(alphabet))


def _next_vocabulary(alphabet: Alphabet) -> Vocabulary:
    """Each symbol's output goes to the symbol's own token, as in any language model."""
    end = len(alphabet.tokens)
    return Vocabulary((*alphabet.tokens, END, PAD), (*alphabet.ids.values(), end), (end,), _after_bos(alphabet))


def _after_bos(alphabet: Alphabet) -> Template:
    return Template(before=(alphabet.tokens.index(BOS),), symbols=tuple(alphabet.ids.values()))


def _prompt_vocabulary(model: Model, codec: Prompted, alphabet: Alphabet) -> Vocabulary:
    """Output i already stands for token i."""
    outputs = model.network.readout.bias.size
    names = [f"<token:{token}>" for token in range(max(outputs, len(model.network.embedding)))]
    answer_length = len(codec.answers[0])
    if answer_length == 1:
        for result, (token,) in zip(codec.results, codec.answers, strict=True):
            names[token] = f"<answer:{show(result)}>"
    template = _prompt_template(codec.prompt)
    if template:
        for symbol, token in zip(alphabet.symbols, template.symbols, strict=True):
            names[token] = symbol
    return Vocabulary((*names, PAD), tuple(range(outputs)), (), template, answer_length)


def _prompt_template(prompt: list[int | list[int]]) -> Template | None:
    """There is one if the word stands in one piece, and each symbol has one token of its own at all places."""
    places = [place for place, entry in enumerate(prompt) if isinstance(entry, list)]
    word = prompt[places[0] : places[-1] + 1]
    symbols = word[0]
    assert isinstance(symbols, list)
    if any(entry != symbols for entry in word) or len(set(symbols)) < len(symbols):
        return None
    fixed = tuple(entry for entry in prompt if isinstance(entry, int))
    return Template(before=fixed[: places[0]], symbols=tuple(symbols), after=fixed[places[0] :])
