"""Problems on words of one length: their reference meanings, the thoughts that solve them, and their files."""

from abacist.tasks.life import Life
from abacist.tasks.parity import Parity
from abacist.tasks.pointers import Pointers
from abacist.tasks.task import Shape, Solution, Task

TASKS: dict[str, type[Task]] = {"life": Life, "parity": Parity, "pointers": Pointers}

__all__ = ["TASKS", "Life", "Parity", "Pointers", "Shape", "Solution", "Task"]
