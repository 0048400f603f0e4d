"""The answer that a card asks for, checked against its model."""

from collections.abc import Callable, Mapping, Sequence

from abacist.errors import AbacistError, plural
from abacist.model.hf.causal_model import CausalModel
from abacist.results import END
from abacist.sources.checkpoints.answers import Allowed, Answer, Choice, Greedy
from abacist.sources.checkpoints.card import Card, Token
from abacist.sources.checkpoints.token_lookup import TokenLookup


def answer_of(
    card: Card, lookup: TokenLookup, symbols: Mapping[str, Token], decode: Callable[[list[int]], Sequence[str]]
) -> Answer:
    """`symbols` has the token that predicts each symbol, and `decode` turns generated tokens into symbols."""
    if card.answer == "choice":
        return Choice(_output_ids(lookup, {"`accept`": card.accept, "`reject`": card.reject}))
    if card.answer == "generate":
        end = None if card.end is None else lookup.output_id(card.end, "`end`")
        return Greedy(end, card.max_tokens, decode)
    named: dict[str, Token | None] = {f"the symbol {symbol!r}": token for symbol, token in symbols.items()}
    names = tuple(symbols) if card.end is None else (*symbols, END)
    return Allowed(_output_ids(lookup, {**named, "`end`": card.end}), names)


def room_for_word(card: Card, model: CausalModel, fixed: int) -> int:
    """The positions that are left by `fixed` tokens round the word, and by an answer whose length is known."""
    if card.max_tokens and card.end is None:
        fixed += card.max_tokens - 1  # the last is not read back
    if fixed >= model.positions:
        raise AbacistError(
            f"there is no room for a word: the card takes {plural(fixed, 'token')} besides it, and the model has "
            f"{plural(model.positions, 'position')}."
        )
    return model.positions - fixed


def check_distinct(ids: Mapping[str, int]) -> None:
    """`ids` is keyed by how a message speaks of each."""
    first_with: dict[int, str] = {}
    for key, token in ids.items():
        if first_with.setdefault(token, key) != key:
            raise AbacistError(f"{first_with[token]} and {key} are the same token, with the id {token}.")


def _output_ids(lookup: TokenLookup, named: Mapping[str, Token | None]) -> tuple[int, ...]:
    ids = {key: lookup.output_id(token, key) for key, token in named.items() if token is not None}
    check_distinct(ids)
    return tuple(ids.values())
