"""An estimate of the program's size, so that one that is too large is refused before it is built."""

from dataclasses import dataclass

from abacist.errors import AbacistError


@dataclass
class NodeBudget:
    limit: int
    spent: int = 0

    def spend(self, nodes: int, advice: str) -> None:
        """Count the nodes that a step is about to need. `advice` says how to need fewer."""
        self.spent += nodes
        if self.spent > self.limit:
            raise AbacistError(
                f"the program would have over {self.spent:,} nodes, and the limit is {self.limit:,}. {advice}"
            )
