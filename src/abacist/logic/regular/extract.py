"""A program for a regular language that is in the logic.

The program tracks the state *before* each letter, with features that are added level by level. For a component C, let
its *past* be the states that can reach it. There are two kinds of feature:

- `left`: some earlier edge left the past of C. It needs those edges told apart from the edges inside.
- `level`: a counter that is a potential on the past of C. Edges that are not yet told apart get one step.

A run that has entered a sink is masked at the end, so features need to be right only on the other states.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np

from abacist.logic.program import Program
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.potentials import Potentials
from abacist.logic.regular.refinement import Mealy
from abacist.logic.simplify import join, on_empty, simplify, weighted
from abacist.logic.syntax import FALSE, TRUE, Expr, Formula, Term, count, eq, letter, walk
from abacist.words import Array

EAGER = 400_000
"""Work is counted in states for each region and level. Past this much, a component waits for those before it, which
is faster and can be deeper."""


class TooSlow(Exception):
    pass


def extract(automaton: Automaton, machine: Mealy, patience: float = math.inf) -> Program:
    """For a machine under `last` whose refinement succeeds. `patience` bounds states times levels of waiting."""
    letters = list(map(letter, automaton.alphabet.symbols))
    if machine.commutes and len(letters) <= 100:
        return _finish(automaton, [("accept", _by_counts(machine, letters))])
    if len(machine.components) > patience / 4:
        raise TooSlow
    sinks = [s for s, row in enumerate(machine.moves) if set(row) == {s} and len(set(machine.outputs[s])) == 1 and s]
    options = [_Tracker(machine, letters, sink).definitions(patience) for sink in sinks or (None,)]
    programs = [_finish(automaton, definitions) for definitions in options]
    return min(programs, key=lambda program: (program.depth, program.size))


def _finish(automaton: Automaton, definitions: list[tuple[str, Expr]]) -> Program:
    result = on_empty(definitions[-1][1], automaton.alphabet, automaton.accepting[0])
    used, numbers, named = set(walk([result])), dict[str, int](), []
    for value, name in {value: name for name, value in definitions[:-1] if value in used}.items():
        numbers[name] = numbers.get(name, 0) + 1
        named.append((name + str(numbers[name]) * (name != "doomed"), value))
    return simplify(Program((*named, ("accept", result)), automaton.alphabet))


def _by_counts(machine: Mealy, letters: list[Formula]) -> Formula:
    """If letters commute, the state is a function of how often each came before, up to a threshold."""

    @cache
    def after(state: int, index: int) -> Formula:
        if index == len(letters):
            return _any_of(letters, [a for a, accepts in enumerate(machine.outputs[state]) if accepts])
        chain, cases, seen = [state], [], count(letters[index], "<")
        while machine.moves[chain[-1]][index] != chain[-1]:
            chain.append(machine.moves[chain[-1]][index])
        for rest, run in groupby(range(len(chain)), lambda k: after(chain[k], index + 1)):
            first, *_, last = [*run] * 2
            cases.append(
                join("and", (seen >= first if first else TRUE, seen <= last if last < len(chain) - 1 else TRUE, rest))
            )
        return join("or", cases)

    return after(0, 0)


def _any_of(letters: list[Formula], chosen: list[int]) -> Formula:
    return TRUE if len(chosen) == len(letters) else join("or", (letters[index] for index in chosen))


@dataclass(eq=False)
class _Region:
    """The past of a component, or all the states."""

    states: Array
    """A mask."""
    blocks: Array
    """By state, for those inside: its class under this region's own counters."""
    own: list[int]
    left: bool = False


class _Tracker:
    def __init__(self, machine: Mealy, letters: list[Formula], sink: int | None) -> None:
        self.letters, self.sink, self.moves = letters, sink, np.array(machine.moves)
        size, self.outputs = len(self.moves), np.array(machine.outputs)
        self.live, self.blocks = np.arange(size) != sink, np.zeros(size, np.int64)
        self.features: list[Expr] = []
        self.values = np.empty((16, size))
        """By feature and state: its value, or NaN where it has none."""
        self.regions: list[_Region] = []
        self.work = 0
        pasts = np.zeros((len(machine.components), size), bool)
        owner = {state: index for index, states in enumerate(machine.components) for state in states}
        for index, states in enumerate(machine.components):
            pasts[index, states] = True
            pasts[list({owner[t] for s in states for t in machine.moves[s]})] |= pasts[index]
            if states != [sink]:
                self.regions.append(_Region(pasts[index], np.zeros(size, np.int64), states))

    def definitions(self, patience: float) -> list[tuple[str, Expr]]:
        doomed, live = self.live[:, None] & (self.moves == self.sink), self.live[:, None] & (self.moves != self.sink)
        wanted = self.outputs != (self.sink is not None and self.outputs[self.sink, 0])
        settled = not (wanted & doomed).any()  # the edge into the sink gives the sink's output already
        judged = live if settled else live | doomed
        everything, pending = _Region(self.live, np.zeros(len(self.live), np.int64), []), self.regions
        waited = 0
        while not (
            self.apart(self.blocks, doomed, live) and self.apart(self.blocks, judged & wanted, judged & ~wanted)
        ):
            eager = self.work + 3 * len(pending) * len(self.live) <= EAGER
            if (waited := waited + len(self.live) * (not eager)) > patience:
                raise TooSlow
            pending = self.deepen(pending, [everything] * (eager or not self.features), eager)
        named = [("left" if isinstance(feature, Formula) else "level", feature) for feature in self.features]
        result = self.event(judged & wanted, judged & ~wanted)
        if self.sink is not None:
            named.append(("doomed", fall := self.event(doomed, live)))
            result = join("and", (result, eq(count(fall, "<=" if settled else "<"), 0)))
        return [*named, ("accept", ~result if self.sink is not None and self.outputs[self.sink, 0] else result)]

    def deepen(self, pending: list[_Region], whole: list[_Region], eager: bool) -> list[_Region]:
        """Add the features of one more level. Gives the regions that are not finished."""
        unfinished = np.zeros(len(self.live), bool)
        unfinished[[state for region in pending for state in region.own]] = True
        ready, blocked = [], np.zeros(len(self.live), bool)
        for region in pending:
            if eager or not blocked[region.own].any():
                ready.append(region)
            blocked[self.moves[region.own]] = True
        new: list[tuple[Expr, Array]] = []
        self.work += len(ready) * len(self.live)
        for region in ready + whole:
            blocks, inside = _meet(self.blocks, region.blocks), region.states[:, None] & region.states[self.moves]
            exits = region.states[:, None] & ~region.states[self.moves] & self.live[self.moves]
            if not region.left and self.apart(blocks, exits, inside):
                region.left = True
                if (region.states != self.live).any():
                    new.append((count(self.event(exits, inside), "<") > 0, np.where(self.live, ~region.states, np.nan)))
            new += self.counters(region, blocks, inside, unfinished)
        for feature, values in new:
            if len(self.features) == len(self.values):
                self.values = np.vstack((self.values, self.values))
            self.values[len(self.features)] = values
            self.features.append(feature)
        for region in (region for region in ready + whole if region.left):
            self.blocks = _meet(self.blocks, region.states * (region.blocks + 1))
        alone = np.bincount(self.blocks[self.live], minlength=len(self.live))[self.blocks] == 1
        finished = {region for region in ready if region.left and alone[region.states].all()}
        return [region for region in pending if region not in finished]

    def counters(self, region: _Region, blocks: Array, inside: Array, unfinished: Array) -> list[tuple[Expr, Array]]:
        """States of finished regions are told apart already, so they count as one, with the value 0."""
        if len(np.unique(blocks[region.states])) == region.states.sum():
            return []
        nodes = np.where(unfinished, np.arange(len(blocks)), 0)
        sources, letters = np.nonzero(inside & unfinished[self.moves])
        labels = zip(blocks[sources].tolist(), letters.tolist(), strict=True)
        system = Potentials(
            0, list(zip(nodes[sources].tolist(), self.moves[sources, letters].tolist(), labels, strict=True))
        )
        found: list[tuple[Expr, Array]] = []
        for column in sorted(system.basis(reduced=True).T.tolist(), key=lambda column: -len(set(column))):
            potential = np.zeros(len(blocks), np.int64)
            potential[system.nodes] = column
            potential *= 1 if potential.sum() >= 0 else -1
            if len(np.unique((finer := _meet(blocks, potential))[region.states])) > len(
                np.unique(blocks[region.states])
            ):
                blocks, region.blocks, steps = (
                    finer,
                    _meet(region.blocks, potential),
                    potential[self.moves] - potential[:, None],
                )
                events = (
                    (self.event(inside & (steps == c), inside & (steps != c)), c)
                    for c in np.unique(steps[inside]).tolist()
                    if c
                )
                found.append(
                    (
                        weighted((count(event, "<"), c) for event, c in events),
                        np.where(region.states, potential, np.nan),
                    )
                )
        return found

    def apart(self, blocks: Array, yes: Array, no: Array) -> bool:
        """Whether no block has, for one letter, an edge of each of the two kinds."""
        labels = blocks[:, None] * yes.shape[1] + np.arange(yes.shape[1])
        return not np.bincount(labels[yes], minlength=labels.size)[labels[no]].any()

    def event(self, yes: Array, no: Array) -> Formula:
        """A formula that is true on some edges and false on others, given as masks by state and letter."""
        cases: dict[Formula, list[int]] = {}
        for index in np.flatnonzero(yes.any(axis=0)).tolist():
            cases.setdefault(join("or", self.cover(yes[:, index], no[:, index])), []).append(index)
        cases.pop(FALSE, None)
        return join("or", (join("and", (_any_of(self.letters, chosen), test)) for test, chosen in cases.items()))

    def cover(self, yes: Array, no: Array) -> Iterable[Formula]:
        """Conjunctions of thresholds that are false on all of `no`, and between them true on all of `yes`."""
        values, yes = self.values[: len(self.features)], yes.copy()
        others, depths = values[:, no], np.array([feature.depth for feature in self.features])
        while yes.any():
            own, tests, covered = values[:, [yes.argmax()]], [], yes.copy()
            excluded = np.vstack((others < own, others > own))
            if no.any():  # use no deeper feature than some state calls for
                excluded[
                    np.tile(depths, 2) > np.where(excluded, np.tile(depths, 2)[:, None], 10**9).min(axis=0).max()
                ] = False
            remaining = np.ones(no.sum(), bool)
            while remaining.any():
                side, index = divmod(best := int(np.count_nonzero(excluded & remaining, axis=1).argmax()), len(values))
                hit, sign, feature = excluded[best] & remaining, 1 - 2 * side, self.features[index]
                bound = int((sign * others[index, hit]).max()) + 1
                if isinstance(feature, Term):
                    tests.append(feature <= -bound if side else feature >= bound)
                else:
                    tests.append(~feature if side else feature)  # type: ignore[operator, arg-type]
                remaining, covered = remaining & ~hit, covered & (sign * values[index] >= bound)
            yes &= ~covered
            yield join("and", tests)


def _meet(first: Array, second: Array) -> Array:
    """The coarsest partition that refines both."""
    ranks = np.unique(second, return_inverse=True)[1]
    return np.unique(first * len(first) + ranks, return_inverse=True)[1]
