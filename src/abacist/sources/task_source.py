"""Sources on words of one length, which have a result only at the end."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.sources.base import Domain, Source
from abacist.tasks import TASKS, Life, Task
from abacist.words import Alphabet, Array, Words

EXAMPLES = {"life": "life:6", "parity": "parity:32", "pointers": "pointers:4x8"}
PROBLEMS = {
    "life:N": "how many cells of an N x N Life board are alive after 10 steps",
    "parity:N": "whether N bits have an odd number of ones",
    "pointers:NxM[xK]": "XOR pointer chasing: N pairs of tables of size M, each followed K times (2)",
}
_NUMBERS = {"life": (1,), "parity": (1,), "pointers": (2, 3)}


class WholeWords(Source):
    causal = False

    def fix(self, symbols: Sequence[str], length: int, results: Sequence[int]) -> None:
        self.domain = Domain(Alphabet(tuple(symbols)), length, length)
        self._results = np.array(results)
        self.is_count = self._results.dtype != bool

    @abstractmethod
    def answers(self, rows: Array) -> Array:
        """For rows of symbols counted from 0, each result's place among those that are possible."""

    def rows(self, words: Words) -> Array:
        return words.ids.reshape(len(words), self.domain.min_length + 1)[:, 1:] - 1

    def final_values(self, words: Words) -> Array:
        return self._results[self.answers(self.rows(words)).astype(np.intp) if len(words) else []]


class TaskSource(WholeWords):
    """A problem's reference meaning."""

    def __init__(self, task: Task, name: str) -> None:
        self.task, self.name = task, name
        self.fix(task.shape.symbols, task.shape.length, task.shape.results)
        self.board = task.size if isinstance(task, Life) else None

    def answers(self, rows: Array) -> Array:
        return self.task.answers(rows)

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        return self.task.sample(rng, count)

    def info(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": "problem",
            **asdict(self.task),  # type: ignore[call-overload]
            "alphabet": list(self.domain.alphabet.symbols),
            "domain": str(self.domain),
            "result": "a count" if self.is_count else "true or false",
        }

    @property
    def cost(self) -> int:
        return 10


def named_task(text: str) -> TaskSource:
    """From a name like life:6, pointers:4x8 or life:6,steps=3,edge=torus."""
    name, _, rest = text.partition(":")
    sizes, *extras = rest.split(",")
    numbers = [int(n) for n in sizes.split("x")] if re.fullmatch(r"[0-9]{1,30}(x[0-9]{1,30})*", sizes) else []
    if len(numbers) not in _NUMBERS[name]:
        raise AbacistError(f"{shorten(text)!r} should look like {EXAMPLES[name]}.")
    kind: Any = TASKS[name]
    try:
        if not extras:
            return TaskSource(kind(*numbers), text)
        from abacist import settings

        given = dict(zip((field.name for field in fields(kind)), numbers, strict=False))
        return TaskSource(settings.build(kind, given | dict(map(settings.assignment, extras))), text)
    except AbacistError as error:
        raise AbacistError(f"{shorten(text)}: {error}") from None
