"""The evidence for a no, as data that `checker.py` verifies. That file says why the evidence suffices.

Each state of a stuck component must be tied to the first state of its block. Most ties follow from earlier ones. The
others need a unit flow whose total on each label is zero.

Take the path between the two in the spanning tree, and subtract a combination of cycles with the same label counts.
There is such a combination because no potential tells the two states apart.
"""

from collections import Counter
from fractions import Fraction

from abacist.logic.checker import Certificate, Flow, Ties
from abacist.logic.regular.mealy import Convention, Mealy
from abacist.logic.regular.potentials import Potentials
from abacist.logic.regular.refinement import Stuck


def certify(machine: Mealy, stuck: Stuck, accept: Convention) -> Certificate:
    ties = Ties(machine.moves, stuck.blocks)
    pairs = []
    for first, *others in stuck.blocks:
        for state in others:
            if not ties.holds(first, state):
                ties.add(first, state)
                pairs.append((first, state))
    return Certificate(
        accept=accept,
        moves=machine.moves,
        outputs=machine.outputs,
        blocks=stuck.blocks,
        flows=_flows(stuck.potentials, pairs),
        pair=list(pairs[0]),
        suffix=machine.separator(*pairs[0]),
    )


def _flows(system: Potentials, pairs: list[tuple[int, int]]) -> list[Flow]:
    """One row reduction writes every pair's label counts in terms of independent cycles."""
    from flint import fmpz_mat

    gaps = [(system.paths[system.rows[last]] - system.paths[system.rows[first]]).tolist() for first, last in pairs]
    reduced, denominator, rank = fmpz_mat([*map(list, system.cycles), *gaps]).transpose().rref()
    scale = int(denominator)
    rows = [list(map(int, row)) for row in reduced.tolist()[:rank]]
    closing_edges = list(system.cycles.values())
    pivots = [next(column for column, entry in enumerate(row) if entry) for row in rows]
    cycles = [_cycle(system, closing_edges[pivot]) for pivot in pivots]

    flows = []
    for column, (first, last) in enumerate(pairs, len(closing_edges)):
        amounts = Counter({edge: scale * amount for edge, amount in _tree_path(system, first, last).items()})
        for row, cycle in zip(rows, cycles, strict=True):
            if row[column]:
                amounts.subtract({edge: row[column] * amount for edge, amount in cycle.items()})
        edges: list[list[int | str]] = [
            [system.edges[edge].source, system.edges[edge].letter, str(Fraction(amount, scale))]
            for edge, amount in amounts.items()
            if amount
        ]
        flows.append(Flow(to=last, edges=edges))
    return flows


def _tree_path(system: Potentials, source: int, target: int) -> Counter[int]:
    """By index of edge, a unit flow that goes backwards from the source to the root, and forwards to the target."""
    flow = Counter[int]()
    for node, direction in ((target, 1), (source, -1)):
        while node in system.tree:
            flow[system.tree[node]] += direction
            node = system.edges[system.tree[node]].source
    return flow


def _cycle(system: Potentials, closing: int) -> Counter[int]:
    """A unit flow along an edge, and back through the tree."""
    edge = system.edges[closing]
    flow = _tree_path(system, edge.target, edge.source)
    flow[closing] += 1
    return flow
