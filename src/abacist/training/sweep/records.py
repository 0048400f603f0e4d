"""What a run writes down: its plan, and then its result or its failure. Each is one JSON file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from abacist import files
from abacist.errors import AbacistError
from abacist.training.sweep.grid import Settings

R = TypeVar("R")

Status = Literal["done", "failed", "unfinished"]
Metrics = dict[str, int | float]
"""Scores by name. Each is a column of results.csv, and the task decides which there are."""

MAIN_METRICS = ("accuracy", "loss", "chance", "seconds")
"""Every task gives these."""
CONSTANT_ANSWER = "constant_answer_accuracy"
"""What a result without a checksum calls `chance`. It can be far below what a trivial predictor scores."""


@dataclass(frozen=True)
class Plan:
    """run.json: all that a worker needs."""

    config: Settings
    inputs: dict[str, str]
    """By key, the fingerprint of the file that it names."""


@dataclass(frozen=True)
class Failure:
    """failure.json"""

    error: str


class CurvePoint(NamedTuple):
    step: int
    loss: float


@dataclass(frozen=True)
class RunResult:
    """result.json"""

    versions: dict[str, str]
    """Of Abacist, Python and the numerical libraries."""
    metrics: Metrics
    sampling_seconds: float
    cpu_seconds: float
    parameters: int
    device: str
    precision: str
    curve: list[CurvePoint]
    """The training loss."""
    model_checksum: str | None = None
    """Of the model that was scored. Abacist 0.1.0 wrote none."""
    findings: dict[str, Any] = field(default_factory=dict)
    """The file's other keys. They are the task's own, such as a wrong word, and its experiment reads them."""

    @classmethod
    def from_json(cls, values: Mapping[str, Any], path: Path) -> "RunResult":
        names = {member.name for member in fields(cls)}
        common = {key: value for key, value in values.items() if key in names}
        findings = {key: value for key, value in values.items() if key not in names}
        result = parse(_RESULT, common | {"findings": findings}, path)
        if missing := [name for name in MAIN_METRICS if name not in result.metrics]:
            raise damaged(path, f"it has no {missing[0]}")
        return result

    def to_json(self) -> bytes:
        values = asdict(self)
        findings = values.pop("findings")
        return files.to_json(values | findings)


@dataclass(frozen=True)
class Record:
    """One run as it stands on disk."""

    name: str
    config: Settings
    result: RunResult | None = None
    error: str | None = None

    @property
    def metrics(self) -> Metrics:
        if self.result is None:
            return {}
        metrics = dict(self.result.metrics)
        if self.result.model_checksum is None:
            metrics[CONSTANT_ANSWER] = metrics.pop("chance")
        return metrics

    @property
    def findings(self) -> dict[str, Any]:
        return self.result.findings if self.result else {}

    @property
    def status(self) -> Status:
        if self.result:
            return "done"
        return "failed" if self.error else "unfinished"


_RESULT = TypeAdapter(RunResult)


def read_json(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(files.read_text(path))
    except (ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from None
    if not isinstance(values, dict):
        raise damaged(path, "it is not a JSON object")
    return values


def parse(kind: TypeAdapter[R], values: object, path: Path) -> R:
    """`values` as a record. They came from `path`, which a refusal names."""
    try:
        return kind.validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


def damaged(path: Path, cause: str) -> AbacistError:
    return AbacistError(f"{path} is damaged ({cause}). Restore it, or delete it and train again.")
