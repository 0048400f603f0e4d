"""What `probe` found: as text, as figures and as a page."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from abacist.analysis.probes.attention_match import AttentionMatch
from abacist.analysis.probes.prefix_split import PrefixSplit
from abacist.analysis.probes.survey import ProbeScore
from abacist.analysis.probes.targets import Form
from abacist.errors import AbacistError, option, plural, shorten
from abacist.report import pages
from abacist.report.figures import Plot, in_parts
from abacist.report.probe_plots import MOST_HEADS, attention_figure, edits_figure, score_text, scores_figure
from abacist.report.sections import Section
from abacist.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_IN_A_FIGURE = 32
_NEARLY_AS_GOOD = 0.005
"""An earlier layer counts as the best if it is within this of the highest score."""
_CLEARLY_ABOVE = 0.05
_WELL = 0.9
"""A value is read well if it scores this much, and is above its control by `_CLEARLY_ABOVE`."""
_SHOWN_CHARACTERS = 5_000


@dataclass(frozen=True)
class Sample:
    """How many distinct prefixes each part has, and how long they get."""

    domain: str
    seed: int
    fitted: int
    held_out: int
    longer: int
    length: int
    longer_length: int

    @classmethod
    def of(cls, split: PrefixSplit, domain: str, seed: int) -> Sample:
        return cls(
            domain=domain,
            seed=seed,
            fitted=split.validation.stop,
            held_out=len(split.rows[split.held_out]),
            longer=len(split.rows[split.longer]),
            length=int(split.lengths[: split.held_out.stop].max()),
            longer_length=int(split.lengths.max()),
        )

    def __str__(self) -> str:
        text = f"Fitted on {self.fitted:,} prefixes up to length {self.length}, and scored on {self.held_out:,} others"
        return f"{text} and on {self.longer:,} longer ones, up to {self.longer_length}." if self.longer else f"{text}."


@dataclass(frozen=True, repr=False, eq=False)
class Probes:
    """Where a model holds the named values of a program. `abacist.probe` makes it.

    `.rows` has a `ProbeScore` for each value, form and layer, and `pandas.DataFrame(found.rows)` is their table.

    >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
    >>> [(row.name, row.layer, row.exact) for row in found.rows]
    [('majority', 0, False), ('majority', 1, True)]
    """

    model: str
    program: str
    listing: str | None
    rows: list[ProbeScore]
    sample: Sample
    attention: AttentionMatch
    own_network: bool
    """Whether the untrained control has the model's very architecture, and not just its layers and width."""
    rounded: bool
    """Whether the model was compiled for the rounded arithmetic, in which its means are whole numbers."""
    no_edits: str | None
    """Why no edits were made, if none were."""
    not_compiled: str | None
    """Why there is no compiled model to compare attention with, if there is none."""

    def best(self, name: str) -> ProbeScore:
        """The row for the value `name` that reads it best. Of layers that are about as good, it is the first.

        >>> found = abacist.probe(abacist.compile("dyck1", check=False), "dyck1", words=50, longer=32)
        >>> found.best("dyck1").layer
        2
        """
        rows = [row for row in self.rows if row.name == name]
        if not rows:
            raise AbacistError(f"no value is named {name!r}. There are {', '.join(self._names)}.")
        return _best(rows)

    def plot(self) -> Figure:
        """A matplotlib figure of the scores by value and layer, beside their controls.

        >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
        >>> figure = found.plot()
        """
        return scores_figure(self._by_value)

    def plot_edits(self) -> Figure:
        """A matplotlib figure of how often an edit changes the answer as the program predicts.

        >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
        >>> figure = found.plot_edits()
        """
        if not self._edited:
            raise AbacistError(f"there are no edits to plot: {self._why_no_edits}")
        return edits_figure(self._edited)

    def plot_attention(self) -> Figure:
        """A matplotlib figure of the model's attention on one word, beside the compiled model's.

        >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
        >>> figure = found.plot_attention()
        """
        if not self.attention.heads:
            raise AbacistError(f"{self.model} has no attention to plot.")
        return attention_figure(self.attention)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write report.html into `folder`, with its figures as PDF and SVG, and return the page's path.

        >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
        >>> found.save("probes").name
        'report.html'
        """
        listing = [Section("The program", code=shorten(self.listing, _SHOWN_CHARACTERS))] if self.listing else []
        title = f"Where does {self.model} hold the values of {self.program}?"
        return pages.write(Path(folder), title, [*self.sections(), *listing], [self.summary])

    def sections(self) -> list[Section]:
        """The parts of the page, for use in another.

        >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
        >>> [part.title for part in found.sections()]
        ['Probes', 'Edits', 'Attention', 'Every probe score']
        """
        every_score = Section("Every probe score", tables=[_scores_table(self.rows)], folded=True)
        return [self._scores_section(), self._edits_section(), self._attention_section(), every_score]

    @property
    def summary(self) -> str:
        """A few sentences on which values the probes found.

        >>> found = abacist.probe(abacist.compile("majority", check=False), "majority", words=50, longer=32)
        >>> found.summary
        'Read exactly: majority (layer 1).'
        """
        verdicts: dict[str, list[str]] = {}
        for row in map(self.best, self._names):
            verdict, detail = _verdict(row)
            verdicts.setdefault(verdict, []).append(f"{row.label} ({detail})" if detail else row.name)
        return " ".join(f"{verdict}: {', '.join(verdicts[verdict])}." for verdict in _VERDICTS if verdict in verdicts)

    def __repr__(self) -> str:
        heading = f"Probes of {self.model} for {self.program}, each at its best layer.\n{self.sample}"
        edits = str(self._best_edits_table) if self._edited else f"No edits were made: {self._why_no_edits}"
        return "\n\n".join([heading, str(self._best_table), edits, "\n".join([self.summary, *self._notes()])])

    def _repr_html_(self) -> str:
        plots = [Plot.of(self.plot(), "probes", "Probe scores by value and layer", ["svg"])]
        paragraphs = [self.summary, str(self.sample), *self._notes()]
        return pages.fragment("probes.html", paragraphs=paragraphs, plots=plots, table=self._best_table)

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(row.name for row in self.rows))

    @property
    def _by_value(self) -> list[list[ProbeScore]]:
        return [list(layers) for _, layers in groupby(self.rows, lambda row: (row.name, row.form))]

    @property
    def _edited(self) -> list[list[ProbeScore]]:
        return [layers for layers in self._by_value if layers[0].edit_cases]

    @property
    def _why_no_edits(self) -> str:
        return self.no_edits or "too few overrides change the answer on words that the model gets right."

    @property
    def _best_table(self) -> Table:
        return _scores_table([_best(layers) for layers in self._by_value])

    @property
    def _best_edits_table(self) -> Table:
        return _edits_table([_best_edit(layers) for layers in self._edited])

    def _notes(self) -> list[str]:
        counts = {row.name for row in self.rows if row.form is Form.COUNT}
        if self.rounded and not all(self.best(name).exact for name in counts):
            return [
                "This model rounds each mean down, which keeps the sign of a count and loses its size. "
                f"One that is compiled with {option('arithmetic', 'float')} keeps the size too."
            ]
        return []

    def _scores_section(self) -> Section:
        twin = "an untrained model of the same shape" if self.own_network else "an untrained model as deep and as wide"
        paragraphs = [
            f"The probes read {self.sample.domain}. Those are members, near misses, random words and words of long "
            f"runs, drawn with seed {self.sample.seed}. {self.sample} No prefix is in two of these parts.",
            "A score is 1 for a perfect reading and 0 for a blind one: R² for a count, and Matthews' correlation for "
            "a Boolean or a state. Scores are rounded down, and a dash means that the value hardly varies. "
            f"The control is the better of the same probe on {twin} and on the token and position alone. A score shows "
            "that the model has computed something only as far as it is above its control.",
            *self._notes(),
        ]
        caption = "Probe scores. Layer 0 is the embedding, and layer k is the residual stream after block k."
        parts = in_parts("probes", self._by_value, _ROWS_IN_A_FIGURE)
        plots = [Plot.of(scores_figure(values), name, caption) for name, values in parts.items()]
        return Section("Probes", paragraphs, plots, [self._best_table])

    def _edits_section(self) -> Section:
        if not self._edited:
            return Section("Edits", [f"No edits were made: {self._why_no_edits}"])
        cases = [layers[0].edit_cases for layers in self._edited]
        paragraphs = [
            "A value is overridden at some positions of a held-out word that the model gets right. The stream is moved "
            "there along the value's direction, by as much as the value changed, and the model's answer is compared "
            "with the program's. An edit works only between the layer that writes a value and the layer that reads it. "
            "If the model answers at a token after the word, only a later layer's attention can carry an edit there."
        ]
        if left_out := [layers[0].label for layers in self._by_value if not layers[0].edit_cases]:
            paragraphs.append(f"Too few overrides change the answer for: {', '.join(left_out)}.")
        amount = str(min(cases)) if min(cases) == max(cases) else f"{min(cases)} to {max(cases)}"
        caption = f"Edits. Each share in the first two panels is of {amount} overrides that change the answer."
        parts = in_parts("edits", self._edited, _ROWS_IN_A_FIGURE)
        plots = [Plot.of(edits_figure(values), name, caption) for name, values in parts.items()]
        return Section("Edits", paragraphs, plots, [self._best_edits_table])

    def _attention_section(self) -> Section:
        attention = self.attention
        if not attention.heads:
            return Section("Attention", [f"{self.model} has no attention."])
        paragraphs = [
            "A compiled model counts with heads that attend uniformly to the prefix. A distance is the share of a "
            f"head's attention that would have to move, averaged over {plural(attention.words, 'held-out word')}. "
            "A head can be far from uniform and still count, for instance by weighting one symbol above another."
        ]
        if self.not_compiled:
            paragraphs.append(f"There is no compiled model to compare with: {self.not_compiled}")
        caption = (
            f"Attention on {' '.join(attention.symbols)}, after BOS (^). Each row is scaled to its largest weight."
        )
        if len(attention.heads) > MOST_HEADS:
            caption += f" Of the model's {len(attention.heads):,} heads, the {MOST_HEADS} nearest are shown."
        if len(attention.compiled) > MOST_HEADS // 2:
            caption += f" Of {len(attention.compiled):,} compiled patterns, the first {MOST_HEADS // 2} are shown."
        rows = [
            [f"layer {head.layer}, head {head.head}", score_text(head.from_uniform), score_text(head.from_compiled)]
            for head in attention.heads
        ]
        table = Table(["head", "distance from uniform", "from the nearest compiled head"], rows)
        return Section("Attention", paragraphs, [Plot.of(self.plot_attention(), "attention", caption)], [table])


_EXACT, _READ_WELL, _IN_PART, _NOT_ABOVE, _CONSTANT = _VERDICTS = (
    "Read exactly",
    "Read well",
    "Read in part",
    "Not clearly above the control",
    "Too nearly constant on these words to score",
)


def _verdict(row: ProbeScore) -> tuple[str, str | None]:
    """One of `_VERDICTS`, and the figures that go with it."""
    if row.score is None or row.control is None:
        return _CONSTANT, None
    against = f"control {score_text(row.control)}"
    is_above = row.score >= max(row.control, 0) + _CLEARLY_ABOVE
    if row.exact:
        return _EXACT, f"layer {row.layer}" if is_above else f"layer {row.layer}, {against}"
    if not is_above:
        return _NOT_ABOVE, f"{score_text(row.score)}, {against}"
    return _READ_WELL if row.score >= _WELL else _IN_PART, f"{score_text(row.score)} at layer {row.layer}, {against}"


def _best(rows: list[ProbeScore]) -> ProbeScore:
    candidates = [row for row in rows if row.exact] or rows
    highest = max((row.score for row in candidates if row.score is not None), default=None)
    if highest is None:
        return rows[0]
    good = [row for row in candidates if row.score is not None and row.score >= highest - _NEARLY_AS_GOOD]
    return min(good, key=lambda row: row.layer)


def _best_edit(layers: list[ProbeScore]) -> ProbeScore:
    """The layer at which the answer most often changes as predicted."""
    return max(layers, key=lambda row: row.edit or 0)


def _scores_table(rows: list[ProbeScore]) -> Table:
    cells = []
    for row in rows:
        scores = map(score_text, (row.score, row.control, row.longer, row.longer_control))
        cells.append([row.label, str(row.layer), *scores, "yes" if row.exact else "no"])
    return Table(["value", "layer", "score", "control", "longer", "control", "exact"], cells)


def _edits_table(rows: list[ProbeScore]) -> Table:
    cells = []
    for row in rows:
        shares = map(score_text, (row.edit, row.edit_control, row.edit_keeps))
        cells.append([row.label, str(row.layer), *shares, str(row.edit_cases)])
    return Table(["edited value", "layer", "changes", "random", "stays", "cases"], cells)
