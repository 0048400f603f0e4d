"""Checks a certificate that a regular language is not in the logic. It uses nothing else of Abacist.

The certificate holds a machine for the language, and blocks of states that are strongly connected. Each state is joined
to the first of its block by a unit flow that totals zero on each (block, letter). So any counter whose step depends
only on the block and the letter, and which follows the states, is constant on each block: refinement can never split
one. Yet one block holds two states that a suffix tells apart.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any


def check(moves: Sequence[Sequence[int]], accepting: Sequence[bool], certificate: Mapping[str, Any]) -> bool:
    """Whether the certificate holds for the automaton with these moves, whose start is state 0."""
    try:
        return _holds(moves, accepting, **certificate)
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return False


def _holds(
    given: Any,
    accepting: Any,
    /,
    accept: str,
    moves: Any,
    outputs: Any,
    blocks: Any,
    flows: Any,
    pair: Any,
    suffix: Any,
) -> bool:
    together = _reach((0, 0), lambda states: zip(given[states[0]], moves[states[1]], strict=True))
    same_language = all(
        list(outputs[mine]) == [accepting[target] for target in given[theirs]] + [accepting[theirs]] * (accept == "eos")
        for theirs, mine in together
    )
    block = {state: index for index, states in enumerate(blocks) for state in states}
    inside = {(s, letter): t for s in block for letter, t in enumerate(moves[s]) if t in block}
    after, before = ({state: list[int]() for state in block} for _ in range(2))
    for (source, _), target in inside.items():
        after[source].append(target)
        before[target].append(source)
    connected = all(_reach(pair[0], edges.__getitem__) == block.keys() for edges in (after, before))
    reachable = block.keys() <= {mine for _, mine in together}

    joined = {states[0] for states in blocks}
    for flow in flows:
        balance: Any = Counter({blocks[block[flow["to"]]][0]: 1, flow["to"]: -1})
        for source, letter, amount in flow["edges"]:
            balance[source] -= Fraction(amount)
            balance[inside[source, letter]] += Fraction(amount)
            balance[block[source], letter] += Fraction(amount)
        if not any(balance.values()):
            joined.add(flow["to"])

    first, second = pair
    for letter in suffix[:-1]:
        first, second = moves[first][letter], moves[second][letter]
    apart = block[pair[0]] == block[pair[1]] and outputs[first][suffix[-1]] != outputs[second][suffix[-1]]
    disjoint = len(block) == sum(map(len, blocks))
    return same_language and connected and reachable and disjoint and joined == block.keys() and bool(apart)


def _reach(start: Hashable, successors: Callable[[Any], Iterable[Hashable]]) -> set[Any]:
    found, pending = {start}, [start]
    while pending:
        new = set(successors(pending.pop())) - found
        found |= new
        pending += new
    return found
