"""A task's reference meaning as a source, and the names such as life:6 that stand for one."""

import re
from dataclasses import asdict, dataclass, fields, is_dataclass

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.results import Kind
from abacist.sources.domain import Domain
from abacist.sources.source import Facts, Source
from abacist.tasks import Life, Parity, Pointers, Task
from abacist.words import Alphabet, Array, Words


class TaskSource(Source):
    def __init__(self, task: Task, name: str) -> None:
        shape = task.shape
        self.task = task
        self.name = name
        self.domain = Domain(Alphabet(tuple(shape.symbols)), shape.length, shape.length)
        self.file_format = task.file_format
        self._results = np.array(shape.results)
        self.kind = Kind.TRUTH if self._results.dtype == bool else Kind.INTEGER

    def answers(self, rows: Array) -> Array:
        """For rows of symbols counted from 0, each result's place among those that are possible."""
        return self.task.answers(rows)

    def final_values(self, words: Words) -> Array:
        if not len(words):
            return self._results[:0]
        answers = self.answers(words.rows(self.domain.min_length) - 1).astype(np.intp)
        if answers.min() < 0 or answers.max() >= len(self._results):
            raise AbacistError(f"{self.name} gave an answer outside 0 to {len(self._results) - 1}.")
        return self._results[answers]

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        return self.task.sample(rng, count)

    def info(self) -> Facts:
        settings: Facts = asdict(self.task) if is_dataclass(self.task) else {}
        return {"name": self.name, "kind": "problem", **settings, **self.domain_facts(), "result": self.kind.value}

    @property
    def cost(self) -> int:
        return 10


@dataclass(frozen=True)
class NamedTask:
    """A task that a SOURCE can name. The numbers after the colon are its first fields."""

    task: type[Life | Parity | Pointers]
    numbers: range
    """How many numbers it takes."""
    pattern: str
    example: str
    description: str


NAMED_TASKS = {
    "life": NamedTask(
        Life, range(1, 2), "life:N", "life:6", "how many cells of an N x N Life board are alive after 10 steps"
    ),
    "parity": NamedTask(Parity, range(1, 2), "parity:N", "parity:32", "whether N bits have an odd number of ones"),
    "pointers": NamedTask(
        Pointers,
        range(2, 4),
        "pointers:NxM[xK]",
        "pointers:4x8",
        "XOR pointer chasing: N pairs of tables of size M, each followed K times (2)",
    ),
}


def named_task(text: str) -> TaskSource:
    """From a name like life:6, pointers:4x8 or life:6,steps=3,edge=torus."""
    name, _, rest = text.partition(":")
    named = NAMED_TASKS[name]
    sizes, *assignments = rest.split(",")
    numbers = [int(n) for n in sizes.split("x")] if re.fullmatch(r"[0-9]{1,30}(x[0-9]{1,30})*", sizes) else []
    if len(numbers) not in named.numbers:
        raise AbacistError(f"{shorten(text)!r} should look like {named.example}.")
    try:
        return TaskSource(_build(named, numbers, assignments), text)
    except AbacistError as error:
        raise AbacistError(f"{shorten(text)}: {error}") from None


def _build(named: NamedTask, numbers: list[int], assignments: list[str]) -> Task:
    if not assignments:
        return named.task(*numbers)  # type: ignore[arg-type]
    from abacist import settings  # pydantic takes time to import

    values: dict[str, object] = dict(zip((field.name for field in fields(named.task)), numbers, strict=False))
    for key, value in map(settings.assignment, assignments):
        if key in values:
            raise AbacistError(f"{key} is given twice.")
        values[key] = value
    return settings.build(named.task, values)
