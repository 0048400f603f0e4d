"""The three ways to put a word of one length to a model."""

import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.sources.models.codecs import PromptCodec
from abacist.tasks import Task
from abacist.training.config import PromptSettings


@dataclass(frozen=True)
class Vocabulary:
    """The tokens that a model can write come first, so that output i stands for token i."""

    layout: PromptCodec
    first_thought: int
    outputs: int
    filler: int
    size: int


def vocabulary(task: Task, prompt: PromptSettings, thoughts: int) -> Vocabulary:
    """`thoughts` is how many tokens to set aside for token thought."""
    shape = task.shape
    symbols, results = list(shape.symbols), list(shape.results)
    if prompt.style == "text":
        tokenizer = _tokenizer(prompt.tokenizer)
        entries, answers, written = _question(task, tokenizer), _answers(results, tokenizer), len(tokenizer)
        size = written + thoughts + 1
    else:
        written, answers = len(results), [[index] for index in range(len(results))]
        places = np.arange(shape.length)[:, None] * (prompt.style == "placed")
        table = written + thoughts + 2 + places * len(symbols) + np.arange(len(symbols))
        entries, size = [*table.tolist(), written + thoughts + 1], int(table.max()) + 1
    layout = PromptCodec(symbols, entries, results, answers, task.file_format)
    return Vocabulary(layout, written, written + thoughts, written + thoughts, size)


@cache
def _tokenizer(name: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        from transformers import AutoTokenizer
    except ImportError:
        raise AbacistError('prompt.style=text needs transformers: pip install "abacist[hf]"') from None
    try:
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = shorten(" ".join(str(error).split()), 200)
        raise AbacistError(f"prompt.tokenizer: {name} cannot be loaded. Name another, or a folder. {cause}") from None


def _question(task: Task, tokenizer: Any) -> list[int | list[int]]:
    """Finds each symbol's token at each place, so that the saved model runs without the tokenizer."""
    symbols, length = np.array(list(task.shape.symbols)), task.shape.length
    samples = np.random.default_rng(0).integers(len(symbols), size=(16, length))
    words = [*([symbol] * length for symbol in symbols), *symbols[samples].tolist()]
    encoded = [tokenizer.encode(task.question(word)) for word in words]
    if len(set(map(len, encoded))) == 1:
        table, expected = np.split(np.array(encoded), [len(symbols)])
        varies = (table != table[0]).any(axis=0)
        if varies.sum() == length:
            choices = np.zeros_like(expected)
            choices[:, varies] = samples
            if (np.take_along_axis(table, choices, axis=0) == expected).all():
                return [column if v else column[0] for column, v in zip(table.T.tolist(), varies, strict=True)]
    raise AbacistError(
        "prompt.tokenizer does not give each symbol of the question one token of its own. "
        "Choose another tokenizer, or prompt.style=placed."
    )


def _answers(results: list[Any], tokenizer: Any) -> list[list[int]]:
    if tokenizer.eos_token_id is None:
        raise AbacistError("prompt.tokenizer has no token for the end of a text. Choose another.")
    spelt = [tokenizer.encode(f"Answer: {str(result).lower()}", add_special_tokens=False) for result in results]
    return [tokens + [tokenizer.eos_token_id] * (1 + max(map(len, spelt)) - len(tokens)) for tokens in spelt]
