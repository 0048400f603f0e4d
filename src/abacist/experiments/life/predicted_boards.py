"""The boards that a model writes down as it thinks, below the true ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from abacist.report import pages
from abacist.report.sections import Section
from abacist.report.summary import SweepResults, cells, label

EXPLANATION = (
    "Test boards, step by step, and below each the boards that the first seed's model writes down as it runs "
    "freely. An orange square is a cell that is wrongly alive, and a ring one that is wrongly dead."
)


@dataclass(frozen=True)
class Rollout:
    """An entry of `boards` in result.json. A board is a string of 0 and 1, row by row."""

    start: list[str]
    """Just the first board."""
    true: list[str]
    predicted: list[str]
    true_answer: int
    answer: int


@dataclass(frozen=True)
class _Drawing:
    """One board, as SVG paths."""

    size: int
    rightly_alive: str
    wrongly_alive: str
    wrongly_dead: str


@dataclass(frozen=True)
class _Row:
    name: str
    boards: list[_Drawing]
    answer: int


def sections(sweeps: Sequence[SweepResults]) -> list[Section]:
    found = []
    for sweep in sweeps:
        if tables := _tables(sweep):
            fragment = pages.fragment("boards.html", "abacist.experiments.life", tables=tables)
            found.append(Section(f"Predicted boards: {sweep.name}", [EXPLANATION], fragments=[fragment]))
    return found


def _tables(sweep: SweepResults) -> list[list[_Row]]:
    """For each test board, its true history and then a row for each model that was shown it."""
    by_history: dict[tuple[str, ...], list[_Row]] = {}
    for cell, runs in cells(sweep.records, sweep.axes).items():
        for saved in runs[0].findings.get("boards", []):
            rollout = Rollout(**saved)
            history = (*rollout.start, *rollout.true)
            if history not in by_history:
                by_history[history] = [_row("true", history, history, rollout.true_answer)]
            predicted = (*rollout.start, *rollout.predicted)
            by_history[history].append(_row(label(sweep.axes, cell) or "model", predicted, history, rollout.answer))
    return list(by_history.values())


def _row(name: str, boards: Sequence[str], truths: Sequence[str], answer: int) -> _Row:
    return _Row(name, [_draw(board, truth) for board, truth in zip(boards, truths, strict=True)], answer)


def _draw(board: str, truth: str) -> _Drawing:
    size = math.isqrt(len(board))
    alive = {place for place, cell in enumerate(board) if cell == "1"}
    truly_alive = {place for place, cell in enumerate(truth) if cell == "1"}

    def squares(places: set[int], side: float) -> str:
        inset = (1 - side) / 2
        corners = [(place % size + inset, place // size + inset) for place in sorted(places)]
        return "".join(f"M{x:g} {y:g}h{side:g}v{side:g}h-{side:g}z" for x, y in corners)

    return _Drawing(
        size,
        rightly_alive=squares(alive & truly_alive, 1),
        wrongly_alive=squares(alive - truly_alive, 1),
        wrongly_dead=squares(truly_alive - alive, 0.5),
    )
