"""Builds counts that follow the state of a Mealy machine, one level of depth at a time.

A *feature* is a term or a formula whose value depends only on the state before the current letter. The features built
so far sort the states into *blocks* that they cannot tell apart. At first there is one block. A formula can pick out a
set of edges if the block and the letter decide membership. Counting such edges at earlier positions gives a new
feature, one level deeper, which splits the blocks further. We stop as soon as the block and the letter decide the
output. For a language in the logic that must happen, since this is the splitting by which `refinement.py` decides it.

A counter that follows the states of one part of the machine may mean nothing once the run has moved on. So features
belong to a *region*: a strongly connected component with all the states that can reach it. A run starts inside every
region, and never returns to one that it has left. A region gets two kinds of feature, which the program names:

- `level`: a weighted count of earlier edges, whose value inside the region depends only on the state. That
  function of the state is a *potential*, and `potentials.py` finds them all.
- `left`: whether an earlier edge has left the region, which says whether its levels still mean anything.

For (bc*ac)*, with the states 0 -b-> 1 -a-> 2 -c-> 0 and a loop on c at 1, the first `level` is #b - #a. It is 1 in
state 1 and 0 in the others. Now a formula can tell the c that leaves state 2 from the c of the loop. The second is #b
minus the count of the c's that leave state 2, and is 0 in state 0 alone. All other edges lead to a rejecting sink.

One *sink*, a state after which the verdict never changes, is left out of all this, and the other states are *live*.
The formula `doomed` marks the edges into the sink. It needs to be right only up to the first of them, since from there
on the sink's verdict overrides the rest.

Sets of states are Boolean vectors, and sets of edges are Boolean matrices by state and letter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abacist.logic.regular.edge_formulas import Feature, Features
from abacist.logic.regular.letter_tests import LetterTests
from abacist.logic.regular.mealy import Mealy
from abacist.logic.regular.potentials import Edge, Potentials
from abacist.logic.simplify import join, weighted
from abacist.logic.syntax import Expr, Formula, Term, count, eq
from abacist.words import Array

THOROUGH_WORK = 400_000
"""Deepening a region by a level costs one unit for each state of the machine. Within this many units, all regions
are deepened together. After that a region waits for those before it, which is faster but can need more depth."""
LEVELS_AHEAD = 3
"""All regions are deepened together only if the work that is left would pay for this many levels."""
PATIENCE_PER_COMPONENT = 4
"""With less patience than this for each component, the tracker does not even start."""


class TooSlow(Exception):
    """The tracker has run out of patience."""


class Draft(NamedTuple):
    """A formula for the non-empty words of a language, and the parts of it that deserve names."""

    result: Formula
    features: Sequence[Expr] = ()
    doomed: Formula | None = None


def track_states(machine: Mealy, letters: LetterTests, sink: int | None, patience: int) -> Draft:
    """The machine's output as a formula, which is right on every word but the empty one.

    Once `THOROUGH_WORK` is used up, each further level costs one unit of `patience` for each state. `TooSlow` is raised
    when none is left.
    """
    if PATIENCE_PER_COMPONENT * len(machine.components) > patience:
        raise TooSlow
    tracker = _Tracker(machine, letters, sink, patience)
    into_sink = tracker.live[:, None] & (tracker.moves == sink)
    staying = tracker.live[:, None] & (tracker.moves != sink)

    # With a rejecting sink, the formula says "this edge accepts, and the run is not doomed". With an accepting sink,
    # the same is built for the complement and negated at the end. So `wanted` is the output that the sink never gives.
    sink_accepts = sink is not None and machine.outputs[sink][0]
    wanted = np.array(machine.outputs) != sink_accepts
    # An edge into the sink may itself have the wanted output, as when a word is accepted but no extension of it is.
    # If none does, the count of `doomed` takes in the current position, and the rest need not judge those edges.
    overrides_at_once = not (wanted & into_sink).any()
    judged = staying if overrides_at_once else staying | into_sink
    yes, no = judged & wanted, judged & ~wanted

    while not (_decides(tracker.blocks, into_sink, staying) and _decides(tracker.blocks, yes, no)):
        tracker.add_level()

    result = tracker.features.on_edges(yes, no)
    doomed = None
    if sink is not None:
        doomed = tracker.features.on_edges(into_sink, staying)
        result = join("and", (result, eq(count(doomed, "<=" if overrides_at_once else "<"), 0)))
    return Draft(~result if sink_accepts else result, tracker.features.expressions, doomed)


@dataclass(eq=False)
class _Region:
    component: list[int]
    states: Array
    """The component, and the states that can reach it."""
    blocks: Array
    """By state, for those inside: its block under this region's own levels."""
    knows_if_left: bool = False
    """Whether the features say if the run has left the region. Until they do, only the region can use its levels."""


class _Tracker:
    def __init__(self, machine: Mealy, letters: LetterTests, sink: int | None, patience: int) -> None:
        self.moves = np.array(machine.moves)
        self.size = len(self.moves)
        self.live = np.arange(self.size) != sink
        self.features = Features(letters, self.size)
        self.blocks = np.zeros(self.size, np.int64)
        """By state: the number of its block."""
        self.pending = [region for region in _regions(machine) if region.component != [sink]]
        """The regions whose states are not all told apart yet, each before those that it leads to."""
        self.whole = _Region([], self.live, np.zeros(self.size, np.int64))
        """One more region, of all live states. Its levels hold across components that do not lead to each other."""
        self.work = 0
        self.patience = patience

    def add_level(self) -> None:
        regions = self.regions_to_deepen()
        unfinished = np.zeros(self.size, bool)
        for region in self.pending:
            unfinished[region.component] = True

        # No new feature is added until all are built, so that each is only one level deeper than the old ones.
        new = [feature for region in regions for feature in self.deepen(region, unfinished)]
        for feature in new:
            self.features.add(feature)

        usable = [region for region in regions if region.knows_if_left]
        for region in usable:
            # Outside the region its levels mean nothing, so all states there get the same value.
            self.blocks = _refined(self.blocks, np.where(region.states, region.blocks, -1))
        block_sizes = np.bincount(self.blocks[self.live], minlength=self.size)
        alone = block_sizes[self.blocks] == 1
        finished = {region for region in usable if alone[region.states].all()}
        self.pending = [region for region in self.pending if region not in finished]

    def regions_to_deepen(self) -> list[_Region]:
        """All of them while that is cheap, and then only those that no other pending region leads straight into."""
        if self.work + LEVELS_AHEAD * len(self.pending) * self.size <= THOROUGH_WORK:
            self.work += len(self.pending) * self.size
            return [*self.pending, self.whole]
        self.patience -= self.size
        if self.patience < 0:
            raise TooSlow
        ready = []
        entered = np.zeros(self.size, bool)
        for region in self.pending:
            if not entered[region.component].any():
                ready.append(region)
            entered[self.moves[region.component]] = True
        self.work += len(ready) * self.size
        return ready if self.features.expressions else [*ready, self.whole]

    def deepen(self, region: _Region, unfinished: Array) -> list[Feature]:
        """The region's features of the next level. Its own blocks are split by them.

        `unfinished` is the set of states in the components of pending regions.
        """
        blocks = _refined(self.blocks, region.blocks)
        inside = region.states[:, None] & region.states[self.moves]
        exits = region.states[:, None] & ~region.states[self.moves] & self.live[self.moves]
        new = []
        if not region.knows_if_left and _decides(blocks, exits, inside):
            region.knows_if_left = True
            if (region.states != self.live).any():  # from a region of all live states, only the sink is a way out
                left = count(self.features.on_edges(exits, inside), "<") > 0
                new.append(Feature(left, np.where(self.live, ~region.states, np.nan)))

        block_count = len(np.unique(blocks[region.states]))
        if block_count == region.states.sum():
            return new
        for potential in self.potentials(blocks, inside, unfinished):
            finer = _refined(blocks, potential)
            finer_count = len(np.unique(finer[region.states]))
            if finer_count > block_count:
                block_count = finer_count
                blocks = finer
                region.blocks = _refined(region.blocks, potential)
                new.append(Feature(self.counter(potential, inside), np.where(region.states, potential, np.nan)))
        return new

    def potentials(self, blocks: Array, inside: Array, unfinished: Array) -> list[Array]:
        """A basis of the potentials on the edges `inside`, each by state. Those with the most values come first.

        The states of finished regions are told apart already. They count as one node with the start, of value 0.
        """
        nodes = np.where(unfinished, np.arange(self.size), 0)
        sources, letters = np.nonzero(inside & unfinished[self.moves])
        targets = self.moves[sources, letters]
        rows = np.column_stack((nodes[sources], targets, blocks[sources], letters)).tolist()
        system = Potentials(root=0, edges=[Edge._make(row) for row in rows])
        basis = system.basis(reduced=True).T.tolist()
        found = []
        for values in sorted(basis, key=lambda values: -len(set(values))):
            potential = np.zeros(self.size, np.int64)
            potential[system.nodes] = values
            found.append(potential if potential.sum() >= 0 else -potential)
        return found

    def counter(self, potential: Array, inside: Array) -> Term:
        """A term that equals the potential of the current state, as long as the run has taken only edges `inside`.

        An edge's step is the potential of its target minus that of its source. The start has potential 0, so the steps
        of the earlier edges add up to that of the current state. Edges with the same step share one count.
        """
        steps = potential[self.moves] - potential[:, None]
        summands = []
        for step in np.unique(steps[inside]).tolist():
            if step != 0:
                takes_step = self.features.on_edges(inside & (steps == step), inside & (steps != step))
                summands.append((count(takes_step, "<"), step))
        return weighted(summands)


def _regions(machine: Mealy) -> list[_Region]:
    """One for each component, in their order."""
    size = len(machine.moves)
    component_of = {state: index for index, states in enumerate(machine.components) for state in states}
    can_reach = np.zeros((len(machine.components), size), bool)
    regions = []
    for index, states in enumerate(machine.components):
        can_reach[index, states] = True
        successors = {component_of[target] for state in states for target in machine.moves[state]}
        can_reach[list(successors)] |= can_reach[index]
        regions.append(_Region(states, can_reach[index], np.zeros(size, np.int64)))
    return regions


def _decides(blocks: Array, yes: Array, no: Array) -> bool:
    """Whether the block and the letter tell the edges `yes` from the edges `no`."""
    letters = yes.shape[1]
    labels = blocks[:, None] * letters + np.arange(letters)
    on_yes = np.zeros(labels.size, bool)
    on_yes[labels[yes]] = True
    return not on_yes[labels[no]].any()


def _refined(blocks: Array, values: Array) -> Array:
    """The blocks, split so that the states of each have one value, and numbered from 0."""
    _, ranks = np.unique(values, return_inverse=True)
    _, numbers = np.unique(blocks * len(blocks) + ranks, return_inverse=True)
    return numbers
