"""A card says how a checkpoint reads a word, and how it answers."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral
from typing import Any, Literal, get_args

from abacist.errors import AbacistError, shorten
from abacist.results import Kind

Token = int | str
"""An id, or a text that the tokenizer reads as one token."""
Prompt = str | Sequence[Token]
AnswerName = Literal["choice", "next", "generate"]
FloatType = Literal["float32", "float64", "float16", "bfloat16"]

_KINDS_OF_ANSWERS = {"choice": Kind.TRUTH, "next": Kind.NEXT_SYMBOLS, "generate": Kind.SEQUENCE}
_KEYS_OF_ANSWERS = {"choice": ("accept", "reject"), "next": ("end",), "generate": ("end", "max_tokens")}


@dataclass(frozen=True)
class Card:
    """How a causal checkpoint reads a word and answers. `abacist.load` makes a source of it.

    A `.toml` card has the same keys. A token is an id, or a text that the tokenizer reads as one token.

    Args:
        model: A module of transformers with a language-modelling head, a folder, or a name on the hub.
        tokenizer: A tokenizer, a folder or a name on the hub. By default it is the one that is saved with `model`.
        symbols: The token for each symbol. By default the tokenizer reads the word, as text.
        separator: Without `symbols`, the text between two symbols.
        before: The tokens, or the text, in front of the word.
        after: The tokens, or the text, behind it.
        answer: "choice" is true where the logit of `accept` is above that of `reject`, or above 0 without one.
            "next" is the set of symbols whose logits are above 0. "generate" is what greedy decoding writes.
        accept: For "choice", the token for true.
        reject: For "choice", the token for false.
        end: For "next", the token for "may end". For "generate", the token at which decoding stops.
        max_tokens: For "generate", the most tokens to write.
        positions: The most tokens that the model reads. By default that is what its config says. Rotary and
            ALiBi models can be given more.
        device: Such as "cuda". By default a checkpoint is loaded on the CPU, and a module stays where it is.
        dtype: By default a checkpoint is loaded in float32, and a module keeps its type.

    >>> abacist.Card("checkpoint", symbols={"a": 0, "b": 1}, before=[2], after=[3], accept=1, reject=0).answer
    'choice'
    """

    model: object
    _: KW_ONLY
    tokenizer: object = None
    symbols: Mapping[str, Token] | None = None
    separator: str | None = None
    before: Prompt | None = None
    after: Prompt | None = None
    answer: AnswerName = "choice"
    accept: Token | None = None
    reject: Token | None = None
    end: Token | None = None
    max_tokens: int | None = None
    positions: int | None = None
    device: str | None = None
    dtype: FloatType | None = None

    def __post_init__(self) -> None:
        self._check_types()
        self._check_keys_are_used()
        if self.answer == "choice" and self.accept is None:
            raise AbacistError('the answer "choice" needs `accept`, the token whose logit means true.')
        if self.answer == "generate" and self.end is None and self.max_tokens is None:
            raise AbacistError('the answer "generate" needs `end`, the token that stops it, or `max_tokens`.')

    @property
    def kind(self) -> Kind:
        """The kind of result that its answer gives.

        >>> abacist.Card("checkpoint", answer="next").kind.value
        'a set of next symbols'
        """
        return _KINDS_OF_ANSWERS[self.answer]

    def _check_types(self) -> None:
        _expect("answer", self.answer, self.answer in get_args(AnswerName), '"choice", "next" or "generate"')
        _expect("dtype", self.dtype, self.dtype in get_args(FloatType), " or ".join(get_args(FloatType)))
        _expect("symbols", self.symbols, _is_table_of_tokens(self.symbols), 'a table such as { a = 0, b = " b" }')
        _expect("separator", self.separator, isinstance(self.separator, str), "a text")
        for key in ("max_tokens", "positions"):
            value = getattr(self, key)
            _expect(key, value, _is_id(value) and value > 0, "a whole number, 1 or more")
        for key in ("before", "after"):
            value = getattr(self, key)
            is_list = isinstance(value, list | tuple) and all(map(_is_token, value))
            _expect(key, value, is_list or isinstance(value, str), "a list of tokens such as [2], or a text")
        for key in ("accept", "reject", "end"):
            value = getattr(self, key)
            _expect(key, value, _is_token(value), "a token's id, counted from 0, or its text")

    def _check_keys_are_used(self) -> None:
        used = _KEYS_OF_ANSWERS[self.answer]
        for key in ("accept", "reject", "end", "max_tokens"):
            if getattr(self, key) is not None and key not in used:
                raise AbacistError(f'the answer "{self.answer}" has no use for `{key}`. It takes {" and ".join(used)}.')
        if self.symbols is not None and self.separator is not None:
            raise AbacistError("a card with `symbols` has no use for `separator`: each symbol is one token.")


def read_card(text: str) -> Card:
    from abacist import settings  # pydantic takes time to import

    try:
        values: dict[str, Any] = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AbacistError(f"this is not TOML: {error}.") from None
    if not isinstance(values.get("model"), str) or not values["model"].strip():
        raise AbacistError(
            'a TOML file is a source only if it is a card, with a line such as model = "checkpoint" that names a '
            "folder or a model on the hub."
        )
    known = [field.name for field in fields(Card)]
    for key in values:
        if key not in known:
            raise settings.unknown(key, known)
    for key in ("tokenizer", "device"):
        _expect(key, values.get(key), isinstance(values.get(key), str), "a text")
    return Card(**values)


def as_name(value: object) -> str | None:
    """The folder or the name on the hub that `model` or `tokenizer` gives, unless it is an object in memory."""
    return os.fspath(value) if isinstance(value, str | os.PathLike) else None


def _expect(key: str, value: object, is_right: bool, what: str) -> None:
    if value is not None and not is_right:
        raise AbacistError(f"`{key}` cannot be {shorten(repr(value))}: it should be {what}.")


def _is_id(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0


def _is_token(value: object) -> bool:
    return _is_id(value) or (isinstance(value, str) and value != "")


def _is_table_of_tokens(value: object) -> bool:
    return isinstance(value, Mapping) and len(value) > 0 and all(map(_is_token, value.values()))
