"""Probing every layer of a model for every target, beside the controls."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from abacist.analysis.probes.editing import Edit, Editor
from abacist.analysis.probes.prefix_split import PrefixSplit
from abacist.analysis.probes.reading import Reading, read_targets, token_and_position
from abacist.analysis.probes.targets import Form, Target
from abacist.errors import AbacistError
from abacist.sources import Source
from abacist.sources.abilities import HasActivations
from abacist.words import Array, Words

_BATCH_WORDS = 128
_DIGITS = 6


@dataclass(frozen=True)
class ProbeScore:
    """How well one layer holds one value in one form. Layer 0 is the embedding.

    A score is 1 for a perfect reading and 0 for a blind one. It is None where the value does not vary enough.

    >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
    >>> row = found.best("majority")
    >>> row.layer, row.score, row.exact, row.edit
    (1, 1.0, True, 1.0)
    """

    name: str
    layer: int
    score: float | None
    """On held-out prefixes: R² for a number, and Matthews' correlation for a Boolean or a category."""
    control: float | None
    """The higher of `untrained` and `token_and_position`."""
    form: Form
    exact: bool
    """Whether the probe is right on every held-out prefix. A count must round to the right integer."""
    longer: float | None
    """The score of the same probe on prefixes that are longer than any it was fitted on."""
    longer_control: float | None
    untrained: float | None
    """The score at the same layer of an untrained model."""
    token_and_position: float | None
    """The score from the last symbol and the position alone."""
    edit: float | None
    """Of the overrides that change the program's answer, the share for which the edited model gives the new answer."""
    edit_control: float | None
    """The same share for a random direction, with edits of the same size."""
    edit_keeps: float | None
    """Of the overrides that leave the program's answer as it is, the share for which the model keeps it too."""
    edit_cases: int
    """How many overrides changed the program's answer."""

    @property
    def label(self) -> str:
        """The name, with the form if that is not the value as it is."""
        if self.form is not Form.PER_POSITION:
            return self.name
        return f"({self.name}) / position" if " " in self.name else f"{self.name} / position"


def survey(
    model: Source,
    untrained: Source,
    targets: list[Target],
    split: PrefixSplit,
    editor: Editor | None,
    on_step: Callable[[], None],
) -> list[ProbeScore]:
    """`on_step` is called after each layer is probed in each of the two models, and edited for each target."""

    def read_layers(streams: Array) -> list[list[Reading]]:
        readings = []
        for stream in streams:
            readings.append(read_targets(stream, targets, split))
            on_step()
        return readings

    surface = read_targets(token_and_position(split), targets, split)
    blind = read_layers(_streams(untrained, split))
    streams = _streams(model, split)
    found = read_layers(streams)
    rows = []
    for index, target in enumerate(targets):
        edits = editor.edits(target, streams) if editor else iter(())
        for layer in range(len(streams)):
            edit = next(edits, None)
            rows.append(_row(target, layer, found[layer][index], blind[layer][index], surface[index], edit))
            on_step()
    return rows


def _streams(model: Source, split: PrefixSplit) -> Array:
    """Of shape (layers + 1, prefixes, width)."""
    assert isinstance(model, HasActivations)
    words = split.for_source(model, split.words)
    streams = None
    for first in range(0, len(words), _BATCH_WORDS):
        start = words.starts[first]
        stop = words.starts[min(first + _BATCH_WORDS, len(words))]
        batch = model.activations(Words.from_flat(words.ids[start:stop]))
        if not np.isfinite(batch).all():
            raise AbacistError(f"{model.name} overflows its floats on these words, so there is nothing to probe.")
        if streams is None:
            streams = np.empty((len(batch), len(split.rows), batch.shape[2]), np.promote_types(batch.dtype, np.float32))
        inside = (split.rows >= start) & (split.rows < stop)
        streams[:, inside] = batch[:, split.rows[inside] - start]
    assert streams is not None
    return streams


def _row(target: Target, layer: int, found: Reading, blind: Reading, surface: Reading, edit: Edit | None) -> ProbeScore:
    return ProbeScore(
        name=target.name,
        layer=layer,
        score=_rounded(found.held_out),
        control=_higher(blind.held_out, surface.held_out),
        form=target.form,
        exact=found.exact,
        longer=_rounded(found.longer),
        longer_control=_higher(blind.longer, surface.longer),
        untrained=_rounded(blind.held_out),
        token_and_position=_rounded(surface.held_out),
        edit=_rounded(edit.follows) if edit else None,
        edit_control=_rounded(edit.control) if edit else None,
        edit_keeps=_rounded(edit.keeps) if edit else None,
        edit_cases=edit.cases if edit else 0,
    )


def _higher(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else _rounded(max(first, second))


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, _DIGITS)
