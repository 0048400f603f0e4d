"""What happened inside a model on one word."""

from dataclasses import dataclass

from abacist.words import Array


@dataclass(frozen=True, eq=False)
class Inspection:
    """What happened inside a model on one sequence of tokens."""

    outputs: Array
    """(positions, outputs)"""
    activations: Array
    """(layers + 1, positions, width): the residual stream after the embedding and after each layer."""
    attention: tuple[Array, ...]
    """For each layer, (heads, positions, positions). Empty unless it was asked for."""
    directions: tuple[str, ...]

    def __getitem__(self, direction: str) -> Array:
        """A named direction of the final stream, by position."""
        if direction not in self.directions:
            raise KeyError(f"no direction is named {direction!r}; there are {self.directions}")
        return self.activations[-1, :, self.directions.index(direction)]
