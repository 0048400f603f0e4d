"""The folder of one run. A worker needs nothing else, so it may be on another machine."""

import platform
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from abacist import files
from abacist.errors import AbacistError
from abacist.model import folder
from abacist.model.model import Model
from abacist.training.config import Config
from abacist.training.sweep.grid import fingerprints
from abacist.training.sweep.provenance import has_weights_of, is_scored_model, model_checksum
from abacist.training.sweep.records import Failure, Plan, RunResult, parse, read_json
from abacist.user_code import explain

PLAN = "run.json"
CHECKPOINT = "checkpoint.safetensors"
PROGRESS = ".progress"
RESULT = "result.json"
FAILURE = "failure.json"
MODEL = "model"

PROGRESS_SECONDS = 0.25
"""How often a worker writes down the step that it has reached."""


@dataclass(frozen=True)
class Run:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def has_model(self) -> bool:
        return (self.path / MODEL / folder.WEIGHTS).exists()

    @property
    def finished(self) -> bool:
        """Whether there is a result and a model. `result()` checks that they belong together."""
        return (self.path / RESULT).exists() and self.has_model

    @property
    def failed(self) -> bool:
        return (self.path / FAILURE).exists()

    @property
    def ended(self) -> bool:
        return self.finished or self.failed

    @property
    def has_work(self) -> bool:
        """Whether forgetting this run would lose anything."""
        return self.has_model or ((self.path / CHECKPOINT).exists() and not self.failed)

    @property
    def step(self) -> int:
        try:
            return int((self.path / PROGRESS).read_text())
        except (OSError, ValueError):  # not started, or in the middle of a write
            return 0

    def result(self) -> RunResult | None:
        """The result, if the run has finished and still holds the model that was scored."""
        if not self.finished:
            return None
        result = RunResult.from_json(read_json(self.path / RESULT), self.path / RESULT)
        return result if is_scored_model(self.path / MODEL, result, self.path / CHECKPOINT) else None

    def error(self) -> str | None:
        """For a run without a result, the reason. There is none while it has not ended."""
        if self.finished:
            return self._foreign_model()
        if self.failed:
            return parse(TypeAdapter(Failure), read_json(self.path / FAILURE), self.path / FAILURE).error
        return None

    def plan(self, config: Config) -> None:
        files.write_file(self.path / PLAN, files.to_json(asdict(Plan(config.flat(), fingerprints(config)))))
        (self.path / FAILURE).unlink(missing_ok=True)

    def fail(self, cause: str) -> None:
        files.write_file(self.path / FAILURE, files.to_json(asdict(Failure(cause))))

    def execute(self, slot: int = 0) -> None:
        """Train to the end, from the checkpoint if there is one. `slot` chooses among several GPUs."""
        with FileLock(self.path / ".lock"):  # keeps out a worker of an earlier command
            if self.finished:
                return
            for half_written in (*self.path.glob(".abacist-*"), *self.path.glob(f"{MODEL}/.abacist-*")):
                shutil.rmtree(half_written)
            try:
                self._train(slot)
            except Exception as error:  # whatever a task or torch raises ends this run alone
                self.fail(explain(error))
            (self.path / PROGRESS).unlink(missing_ok=True)

    def _train(self, slot: int) -> None:
        from abacist.training.loop import Trainer

        plan = parse(TypeAdapter(Plan), read_json(self.path / PLAN), self.path / PLAN)
        config = Config.of(plan.config)
        if fingerprints(config) != plan.inputs:
            raise AbacistError("a file that the config names has changed since the sweep began.")
        trainer = Trainer(config, slot)
        model = trainer.fit(self.path / CHECKPOINT, self._progress_writer())
        scores = trainer.result(model)
        (self.path / RESULT).unlink(missing_ok=True)  # an earlier result must never stand beside the new model
        self._save(model)
        origin = {"versions": _versions(), "model_checksum": model_checksum(self.path / MODEL)}
        files.write_file(self.path / RESULT, RunResult.from_json(scores | origin, self.path / RESULT).to_json())

    def _save(self, model: Model) -> None:
        """A model that is there already may be other work, so only the same weights are written over."""
        if self.has_model and not has_weights_of(self.path / MODEL, model):
            raise AbacistError(self._foreign_model())
        folder.save(replace(model, trained=True), self.path / MODEL, replace_trained=True)

    def _foreign_model(self) -> str:
        return (
            f"{self.path / MODEL} is not the model that this run trained. "
            "Move that folder away and train again, which restores the run's own from its checkpoint."
        )

    def _progress_writer(self) -> Callable[[int], None]:
        due = time.monotonic()

        def on_step(step: int) -> None:
            nonlocal due
            if time.monotonic() >= due:
                (self.path / PROGRESS).write_text(str(step))
                due = time.monotonic() + PROGRESS_SECONDS

        return on_step


def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("abacist", "torch", "numpy")}
    return packages | {"python": platform.python_version(), "machine": platform.machine()}
