"""Why a language is not in the logic: a flow of the certificate, turned into words.

A flow joins two states, and totals zero on each (block, letter). Subtract it from a word that leads from the first
state to the second. What is left is a circulation, and so a combination of loops through the first state, with the
same counts as the word. A counter that follows the states is unchanged by every loop, and so by that word.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from abacist.logic.checker import Certificate, Flow
from abacist.logic.regular.automaton import Automaton
from abacist.logic.regular.mealy import Mealy
from abacist.logic.regular.state_graphs import follow, shortest_path

FLOWS_TRIED = 8
"""From how many of the certificate's flows the simplest is chosen."""
LONGEST_FLOW = 100
"""A flow with more edges is not written out as loops."""
LOOPS_SHOWN = 5
LETTERS_SHOWN = 60
LARGEST_SHOWN = 10**6

Letters = tuple[int, ...]


@dataclass(frozen=True)
class Obstacle:
    """The words `prefix` and `prefix + bridge` must be told apart, and no counter does it."""

    prefix: Letters
    bridge: Letters
    way_back: Letters
    """After the prefix, `bridge + way_back` is a loop."""
    accepted: Letters
    rejected: Letters
    """The two words, each with the same suffix."""
    loops: dict[Letters, int]
    """Loops after the prefix, each with a weight that may be negative. None are listed if the flow is very long."""
    copies: int
    """This many times the bridge's count of each (block, letter) is the weighted sum of the loops' counts."""


def find_obstacle(certificate: Certificate) -> Obstacle:
    """For a certificate that the checker has accepted."""
    machine = Mealy(certificate["moves"], list(map(list, certificate["outputs"])))
    block_of = {state: index for index, states in enumerate(certificate["blocks"]) for state in states}
    obstacles = []
    for flow in certificate["flows"][:FLOWS_TRIED]:
        first = certificate["blocks"][block_of[flow["to"]]][0]
        obstacles.append(_Loops(machine, block_of, first).obstacle(flow))
    return min(obstacles, key=_complexity)


def _complexity(obstacle: Obstacle) -> tuple[float, int]:
    return len(obstacle.loops) or math.inf, sum(map(len, obstacle.loops))


class _Loops:
    """The loops through one state, the base, within its component."""

    def __init__(self, machine: Mealy, block_of: dict[int, int], base: int) -> None:
        self.machine = machine
        self.block_of = block_of
        self.base = base
        self.ways: dict[tuple[int, int], Letters] = {}

    def obstacle(self, flow: Flow) -> Obstacle:
        prefix = self.way(0, self.base)
        bridge = self.way(self.base, flow["to"])
        if copies := self.period(bridge):
            loops = {bridge * copies: 1}
        else:
            weights = self.loops_like(flow) if len(flow["edges"]) <= LONGEST_FLOW else {}
            copies = math.lcm(*(weight.denominator for weight in weights.values()))
            loops = {loop: int(weight * copies) for loop, weight in weights.items()}

        suffix = self.machine.separator(self.base, flow["to"])
        spoken = tuple(letter for letter in suffix if letter < len(self.machine.moves[0]))  # without the end token
        accepted, rejected = prefix + spoken, prefix + bridge + spoken
        if not self.machine.output_after(self.base, suffix):
            accepted, rejected = rejected, accepted
        return Obstacle(prefix, bridge, self.way(flow["to"], self.base), accepted, rejected, loops, copies)

    def period(self, bridge: Letters) -> int | None:
        """The plainest case: repeating the bridge comes back to the base, through the same blocks each time."""
        labels = self.labels(self.base, bridge)
        state = self.base
        for copies in range(1, len(self.block_of) + 1):
            if self.labels(state, bridge) != labels:
                return None
            state = follow(self.machine.moves, state, bridge)
            if state == self.base:
                return copies
        return None

    def loops_like(self, flow: Flow) -> dict[Letters, Fraction]:
        """Loops whose weighted sum has the counts of the bridge minus the flow.

        For each edge of the flow, take the loop that goes out to it and home from it, minus the loop that goes to its
        target and home. That leaves the edge, and ways out from the base that cancel along the flow, all but the last,
        which is the bridge.
        """
        alike: dict[frozenset[object], Letters] = {}  # loops with equal counts are shown as one
        weights: dict[Letters, Fraction] = {}
        for source, letter, amount in flow["edges"]:
            target = self.machine.moves[int(source)][int(letter)]
            home = self.way(target, self.base)
            through_edge = (*self.way(self.base, int(source)), int(letter), *home)
            through_target = (*self.way(self.base, target), *home)
            for loop, weight in ((through_target, Fraction(amount)), (through_edge, -Fraction(amount))):
                counts = frozenset(Counter(self.labels(self.base, loop)).items())
                shown = alike.setdefault(counts, loop)
                weights[shown] = weights.get(shown, 0) + weight
        return {loop: weight for loop, weight in weights.items() if loop and weight}

    def labels(self, state: int, word: Letters) -> list[tuple[int | None, int]]:
        """The block and the letter of each edge along a word. A state outside the component has no block."""
        labels = []
        for letter in word:
            labels.append((self.block_of.get(state), letter))
            state = self.machine.moves[state][letter]
        return labels

    def way(self, source: int, target: int) -> Letters:
        if (source, target) not in self.ways:
            path = shortest_path(source, self.machine.moves.__getitem__, lambda state: state == target)
            assert path is not None, "the checker has found the blocks reachable and strongly connected"
            self.ways[source, target] = tuple(path)
        return self.ways[source, target]


def explain(automaton: Automaton, certificate: Certificate) -> str:
    """The argument for a certificate that the checker has accepted."""
    obstacle = find_obstacle(certificate)
    groups = len(certificate["blocks"])
    prefix = _quoted(automaton, obstacle.prefix)
    bridge = _quoted(automaton, obstacle.bridge)
    sentences = [
        f"{_quoted(automaton, obstacle.accepted)} is in the language and {_quoted(automaton, obstacle.rejected)} is "
        f"not, so a model must tell {prefix} from {_quoted(automaton, obstacle.prefix + obstacle.bridge)} as prefixes.",
        f"{bridge} leads from the first state to the second, and {_quoted(automaton, obstacle.way_back)} leads back.",
        "A sum of counts that changes on a loop drifts past every threshold as the loop repeats, so only a sum that "
        "no loop changes can help.",
    ]
    if groups > 1:
        sentences.append(
            f"Such sums sort the states on these loops into {groups} groups, with those two in one, and deeper sums "
            "may count a symbol separately in each group."
        )
    sentences.append(f"But {_equation(automaton, obstacle, groups)}, so {bridge} changes no such sum either.")
    if sum(len(block) - 1 for block in certificate["blocks"]) > 1:
        where = "of one group" if groups > 1 else "on these loops"
        sentences.append(f"The certificate shows the same for any two states {where}, so more depth does not help.")
    sentences.append("On long words, no counting formula can tell the two states apart.")
    return " ".join(sentences)


def _equation(automaton: Automaton, obstacle: Obstacle, groups: int) -> str:
    """Says that the bridge has the counts of a combination of loops."""
    counts = "the same counts in each group" if groups > 1 else "the same counts"
    bridge = _quoted(automaton, obstacle.bridge)
    largest = max([obstacle.copies, *map(abs, obstacle.loops.values())])
    if not 0 < len(obstacle.loops) <= LOOPS_SHOWN or largest > LARGEST_SHOWN:
        return f"{bridge} has {counts} as a weighted sum of loops, which a flow in the certificate gives"

    def times(copies: int, text: str) -> str:
        return text if copies == 1 else f"{copies} times {text}"

    added: list[str] = []
    subtracted: list[str] = []
    for loop, weight in obstacle.loops.items():
        terms = added if weight > 0 else subtracted
        terms.append(times(abs(weight), f"the loop {_quoted(automaton, loop)}"))
    total = " minus ".join([" plus ".join(added), *subtracted])
    return f"from the first state, {times(obstacle.copies, bridge)} has {counts} as {total}"


def _quoted(automaton: Automaton, letters: Sequence[int]) -> str:
    if not letters:
        return "the empty word"
    if len(letters) <= LETTERS_SHOWN:
        return f'"{automaton.spell(letters)}"'
    end = LETTERS_SHOWN // 3
    return f'"{automaton.spell(letters[:end])}...{automaton.spell(letters[-end:])}" ({len(letters):,} symbols)'
