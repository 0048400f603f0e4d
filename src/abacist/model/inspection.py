"""What happened inside a model on one word."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from abacist.errors import AbacistError, plural, shorten
from abacist.plotting.style import Inches, new_figure
from abacist.words import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_LABELS = 64
"""A plot names the directions of a stream that is no wider than this."""


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """What happened inside a model on one word, as NumPy arrays. A model's `inspect` method makes it.

    Index it by the name of a direction to get that coordinate of the final residual stream at each position.

    >>> seen = abacist.compile("dyck1").inspect("())(")
    >>> seen["underflow"].tolist()
    [0.0, 0.0, 0.0, 1.0, 0.0]
    """

    outputs: Array
    """(positions, outputs)"""
    activations: Array
    """(layers + 1, positions, width): the residual stream after the embedding and after each layer."""
    attention: tuple[Array, ...]
    """For each layer, (heads, positions, positions). Empty unless it was asked for."""
    directions: tuple[str, ...]
    """A name for each coordinate of the residual stream. Empty if they have no names."""

    def __getitem__(self, direction: str) -> Array:
        if direction not in self.directions:
            raise KeyError(f"no direction is named {direction!r}; there are {self.directions}")
        return self.activations[-1, :, self.directions.index(direction)]

    def __repr__(self) -> str:
        streams, positions, width = self.activations.shape
        facts = [plural(positions, "position"), plural(streams - 1, "layer"), f"width {width:,}"]
        if self.attention:
            facts.append("with attention")
        return f"<Inspection: {', '.join(facts)}>"

    def plot(self) -> "Figure":
        """A matplotlib figure of the residual stream, with a panel for the embedding and one for each layer.

        >>> abacist.compile("dyck1").inspect("())(").plot().savefig("stream.pdf")
        """
        streams, _, width = self.activations.shape
        size = Inches(2.2 + 2 / streams, 1.5 + 0.2 * min(width, _MAX_LABELS))
        with new_figure(size, streams, streams, sharey=True) as (figure, panels):
            largest = float(np.abs(self.activations).max()) or 1
            for layer, (panel, stream) in enumerate(zip(panels, self.activations, strict=True)):
                image = panel.imshow(stream.T, cmap="RdBu_r", vmin=-largest, vmax=largest, aspect="auto")
                panel.set(title=f"after layer {layer}" if layer else "embedding", xlabel="position")
                panel.locator_params(integer=True)
            if 0 < len(self.directions) <= _MAX_LABELS:
                panels[0].set_yticks(range(width), [shorten(name, 30) for name in self.directions])
            else:
                panels[0].set_ylabel("direction")
            figure.colorbar(image, ax=panels, label="activation")
        return figure

    def plot_attention(self) -> "Figure":
        """A matplotlib figure of the attention weights, with a row for each layer and a panel for each head.

        >>> abacist.compile("dyck1").inspect("())(", attention=True).plot_attention().savefig("attention.pdf")
        """
        if not self.attention:
            raise AbacistError("there is no attention to plot. Inspect a model that has layers, with attention=True.")
        most_heads = max(len(heads) for heads in self.attention)
        size = Inches(2.4 + 1.2 / most_heads, 2.4)
        with new_figure(size, len(self.attention) * most_heads, most_heads) as (figure, panels):
            for index, panel in enumerate(panels):
                layer, head = divmod(index, most_heads)
                if head >= len(self.attention[layer]):
                    panel.remove()
                    continue
                image = panel.imshow(self.attention[layer][head], cmap="Blues", vmin=0, vmax=1)
                panel.set(title=f"layer {layer + 1}, head {head}", xlabel="key", ylabel="query")
                panel.locator_params(integer=True)
            figure.colorbar(image, ax=figure.axes, label="weight")
        return figure
