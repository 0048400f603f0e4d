"""The folder of one run. A worker needs nothing else, so it may be on another machine."""

import json
import platform
import shutil
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from abacist import files
from abacist.errors import AbacistError
from abacist.model import folder
from abacist.training.config import Config
from abacist.training.data.task_names import explain
from abacist.training.sweep.grid import fingerprints

PLAN, CHECKPOINT, PROGRESS = "run.json", "checkpoint.safetensors", ".progress"
RESULT, FAILURE, MODEL = "result.json", "failure.json", "model"


@dataclass(frozen=True)
class Run:
    path: Path

    def plan(self, config: Config) -> None:
        files.write_file(self.path / PLAN, files.to_json({"config": config.flat(), "inputs": fingerprints(config)}))
        (self.path / FAILURE).unlink(missing_ok=True)

    def read(self, name: str) -> dict[str, Any] | None:
        return read_json(self.path / name) if (self.path / name).exists() else None

    @property
    def finished(self) -> bool:
        return (self.path / RESULT).exists() and (self.path / MODEL / folder.WEIGHTS).exists()

    @property
    def has_work(self) -> bool:
        """Whether forgetting this run would lose anything."""
        return self.finished or ((self.path / CHECKPOINT).exists() and not (self.path / FAILURE).exists())

    @property
    def step(self) -> int:
        try:
            return int((self.path / PROGRESS).read_text())
        except (OSError, ValueError):  # not started, or in the middle of a write
            return 0

    def fail(self, cause: str) -> None:
        files.write_file(self.path / FAILURE, files.to_json({"error": cause}))

    def execute(self, slot: int = 0) -> None:
        """Train to the end, from the checkpoint if there is one. The lock keeps out a worker of an earlier command."""
        with FileLock(self.path / ".lock"):
            if self.finished:
                return
            for staging in (*self.path.glob(".abacist-*"), *self.path.glob(f"{MODEL}/.abacist-*")):
                shutil.rmtree(staging)
            try:
                self._train(slot)
            except Exception as error:  # whatever a task or torch raises ends this run alone
                self.fail(explain(error))
            (self.path / PROGRESS).unlink(missing_ok=True)

    def _train(self, slot: int) -> None:
        from abacist.training.loop import Trainer

        plan, told = read_json(self.path / PLAN), 0.0
        config = Config.of(plan["config"])
        if fingerprints(config) != plan["inputs"]:
            raise AbacistError("a file that the config names has changed since the sweep began.")

        def tell(step: int) -> None:
            nonlocal told
            if time.monotonic() > told + 0.25:
                (self.path / PROGRESS).write_text(str(step))
                told = time.monotonic()

        trainer = Trainer(config, slot)
        model = trainer.fit(self.path / CHECKPOINT, tell)
        result = trainer.result(model)
        folder.save(replace(model, trained=True), self.path / MODEL, replace_trained=True)
        versions = {name: version(name) for name in ("abacist", "torch", "numpy")}
        versions |= {"python": platform.python_version(), "machine": platform.machine()}
        files.write_file(self.path / RESULT, files.to_json({"versions": versions, **result}))


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(files.read_text(path)))
    except (ValueError, TypeError, RecursionError) as error:
        raise AbacistError(f"{path} is damaged ({error}). Restore it, or use another folder.") from None
