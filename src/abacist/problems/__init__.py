"""Problems on words of one length: their reference meanings, the thoughts that solve them, and their files."""

from abacist.problems.life import Life
from abacist.problems.parity import Parity
from abacist.problems.pointers import Pointers
from abacist.problems.task import Shape, Solution, Task

TASKS: dict[str, type[Task]] = {"life": Life, "parity": Parity, "pointers": Pointers}

__all__ = ["TASKS", "Life", "Parity", "Pointers", "Shape", "Solution", "Task"]
