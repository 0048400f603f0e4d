"""The evidence for a no, as data that `checker.py` verifies, and in words."""

from collections import Counter
from fractions import Fraction
from typing import Any

from abacist.logic.regular.automaton import Automaton, shortest_path
from abacist.logic.regular.refinement import Convention, Mealy, Stuck


def certificate(machine: Mealy, stuck: Stuck, accept: Convention) -> dict[str, Any]:
    """For each state, a unit flow from its block's first state whose total on each label is zero.

    Take the path between the two in the spanning tree, and subtract cycles with the same label counts. Such cycles
    exist because no potential tells the two states apart.
    """
    from flint import fmpz_mat

    system, pairs = stuck.potentials, [(block[0], state) for block in stuck.blocks for state in block[1:]]
    gaps = [(system.paths[system.rows[q]] - system.paths[system.rows[p]]).tolist() for p, q in pairs]
    cycles = list(system.cycles.items())
    reduced, denominator, rank = fmpz_mat([list(counts) for counts, _ in cycles] + gaps).transpose().rref()
    rows = [list(map(int, row)) for row in reduced.tolist()[:rank]]

    def along(source: int, target: int) -> Counter[int]:
        flow = Counter[int]()
        for node, sign in ((target, 1), (source, -1)):
            while node in system.tree:
                flow[system.tree[node]] += sign
                node = system.edges[system.tree[node]][0]
        return flow

    closing = [cycles[next(column for column, x in enumerate(row) if x)][1] for row in rows]
    loops = [along(system.edges[edge][1], system.edges[edge][0]) for edge in closing]
    flows = []
    for column, (first, state) in enumerate(pairs, len(cycles)):
        flow = Counter({edge: amount * int(denominator) for edge, amount in along(first, state).items()})
        for row, edge, loop in zip(rows, closing, loops, strict=True):
            if row[column]:
                flow.subtract({key: row[column] * amount for key, amount in loop.items()})
                flow[edge] -= row[column]
        edges = ((system.edges[edge], Fraction(amount, int(denominator))) for edge, amount in flow.items() if amount)
        flows.append({"to": state, "edges": [[source, label[1], str(amount)] for (source, _, label), amount in edges]})
    parts = {"moves": machine.moves, "outputs": machine.outputs, "blocks": stuck.blocks, "flows": flows}
    return {"accept": accept, **parts, "pair": list(pairs[0]), "suffix": machine.separator(*pairs[0])}


def explain(automaton: Automaton, machine: Mealy, stuck: Stuck) -> str:
    first, second = next(block for block in stuck.blocks if len(block) > 1)[:2]

    def way(source: int, target: int) -> list[int]:
        return shortest_path(source, machine.moves.__getitem__, lambda state: state == target) or []

    def quoted(letters: list[int]) -> str:
        text = automaton.spell(letter for letter in letters if letter < len(automaton.alphabet.symbols))
        return f'"{text if len(text) <= 60 else f"{text[:25]}...{text[-25:]}"}"' if text else "the empty word"

    u, there, back, suffix = way(0, first), way(first, second), way(second, first), machine.separator(first, second)
    state = first
    for letter in suffix[:-1]:
        state = machine.moves[state][letter]
    good, bad = [u + suffix, u + there + suffix][:: 1 if machine.outputs[state][suffix[-1]] else -1]
    return (
        f"{quoted(good)} is in the language and {quoted(bad)} is not, so a model must tell {quoted(u)} from "
        f"{quoted(u + there)} as prefixes. But {quoted(there)} leads from the first situation to the second and "
        f"{quoted(back)} leads back, any number of times. Every count that stays bounded on such loops has the same "
        "value in both, and the others drift past all thresholds. So on long words no counting formula can tell "
        "them apart."
    )
