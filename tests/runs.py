"""Small training runs in this process, which the tests of training share."""

from pathlib import Path

from abacist.training.config import Config
from abacist.training.loop import Trainer

EXAMPLES = Path(__file__).parents[1] / "examples"
CASES = Path(__file__).parent / "cases"
SUM = {"task.name": f"{EXAMPLES}/running_sum.py:RunningSum", "task.length": 5, "model.width": 32, "test.words": 200}
BLOCKS = {"task.name": "blocks", "task.lengths": "20-30", "task.validation": "20-30", "task.bins": "31-40"}


def trained(values):
    trainer = Trainer(Config.of(values))
    model = trainer.fit()
    return trainer, model, trainer.result(model)


def metrics(values):
    return trained(values)[2]["metrics"]


def own_task(folder, body, shape='Shape("01", 16)'):
    """The settings for a task of the user's own, whose class has this body."""
    path = folder / "mine.py"
    path.write_text(
        "from dataclasses import dataclass\nimport numpy as np\nfrom abacist import Shape, Solution, Task\n"
        f"@dataclass(frozen=True)\nclass Mine(Task):\n    shape = {shape}\n{body}"
    )
    return {"task.name": f"{path}:Mine", "model.width": 8, "model.hidden": 8}
