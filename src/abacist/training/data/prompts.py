"""The three ways to put a word of one length to a model."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.results import show
from abacist.sources.models.codecs import PromptCodec
from abacist.tasks import Shape, Task
from abacist.training.config import PromptSettings

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

TRIAL_WORDS = 16
"""How many random words check that a tokenizer treats each place of a question on its own."""

Prompt = list[int | list[int]]
"""For each position, a fixed token, or the token for each value of the word's next symbol."""


@dataclass(frozen=True)
class Vocabulary:
    """The tokens that a model can write come first, so that output i stands for token i.

    The order is: the tokens of answers, those of thoughts, the filler, and any that only prompts use.
    """

    codec: PromptCodec
    first_thought: int
    outputs: int
    size: int

    @property
    def filler(self) -> int:
        return self.outputs


def vocabulary(task: Task, settings: PromptSettings, thought_tokens: int) -> Vocabulary:
    """`thought_tokens` is how many tokens to set aside for token thought."""
    shape = task.shape
    if settings.style == "text":
        tokenizer = _tokenizer(settings.tokenizer)
        prompt = _question(task, tokenizer)
        answers = _spelt_answers(shape, tokenizer)
        first_thought = len(tokenizer)
        size = first_thought + thought_tokens + 1
    else:
        answers = [[index] for index in range(len(shape.results))]
        first_thought = len(answers)
        end_of_prompt = first_thought + thought_tokens + 1
        symbol_tokens = _symbol_tokens(shape, end_of_prompt + 1, for_each_place=settings.style == "placed")
        prompt = [*symbol_tokens, end_of_prompt]
        size = symbol_tokens[-1][-1] + 1
    codec = PromptCodec(list(shape.symbols), prompt, list(shape.results), answers, task.file_format)
    return Vocabulary(codec, first_thought, first_thought + thought_tokens, size)


def _symbol_tokens(shape: Shape, first: int, for_each_place: bool) -> list[list[int]]:
    """The token of each symbol at each place of the word."""
    symbols = len(shape.symbols)
    stride = symbols if for_each_place else 0
    return [[first + place * stride + symbol for symbol in range(symbols)] for place in range(shape.length)]


@cache
def _tokenizer(name: str) -> PreTrainedTokenizerBase:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        from transformers import AutoTokenizer
    except ImportError:
        raise AbacistError('prompt.style=text needs transformers: pip install "abacist[hf]"') from None
    try:
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = shorten(" ".join(str(error).split()), 200)
        raise AbacistError(f"prompt.tokenizer: {name} cannot be loaded. Name another, or a folder. {cause}") from None
    return tokenizer


def _question(task: Task, tokenizer: PreTrainedTokenizerBase) -> Prompt:
    """Finds each symbol's token at each place, so that the saved model runs without the tokenizer.

    The words that repeat one symbol give the tokens, and random words confirm them.
    """
    unsuitable = AbacistError(
        "prompt.tokenizer does not give each symbol of the question one token of its own. "
        "Choose another tokenizer, or prompt.style=placed."
    )
    symbols = list(task.shape.symbols)
    length = task.shape.length
    trials = np.random.default_rng(0).integers(len(symbols), size=(TRIAL_WORDS, length))
    repeated = [tokenizer.encode(task.question([symbol] * length)) for symbol in symbols]
    expected = [tokenizer.encode(task.question([symbols[index] for index in word])) for word in trials]
    if len({len(tokens) for tokens in repeated + expected}) > 1:
        raise unsuitable
    table = np.array(repeated)  # (symbols, positions)
    varies = (table != table[0]).any(axis=0)
    if varies.sum() != length:
        raise unsuitable
    choices = np.zeros((TRIAL_WORDS, table.shape[1]), np.intp)
    choices[:, varies] = trials
    if not np.array_equal(np.take_along_axis(table, choices, axis=0), expected):
        raise unsuitable
    return [tokens if is_symbol else tokens[0] for tokens, is_symbol in zip(table.T.tolist(), varies, strict=True)]


def _spelt_answers(shape: Shape, tokenizer: PreTrainedTokenizerBase) -> list[list[int]]:
    """Each ends in the end-of-text token, which is repeated to make them equally long."""
    end = tokenizer.eos_token_id
    if end is None:
        raise AbacistError("prompt.tokenizer has no token for the end of a text. Choose another.")
    spelt = [tokenizer.encode(f"Answer: {show(result)}", add_special_tokens=False) for result in shape.results]
    length = max(map(len, spelt)) + 1
    return [tokens + [end] * (length - len(tokens)) for tokens in spelt]
