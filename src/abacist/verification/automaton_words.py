"""Members of a regular language and near misses, taken from its automaton. Random words seldom find either."""

from collections.abc import Iterator

import numpy as np

from abacist.logic.regular.automaton import Automaton
from abacist.words import Array, Words

_LONGEST_WALK = 2_000


def members_and_near_misses(
    automaton: Automaton, longest: int, positions: int, rng: "np.random.Generator"
) -> Iterator[Words]:
    """Batches of words of at most `longest` symbols, with about `positions` symbols in each."""
    paths = _Paths(automaton)
    for words in (paths.through_each_edge(rng), paths.random_walks(min(longest, _LONGEST_WALK), rng)):
        members = _take(words, longest, positions // 4)
        yield Words.join(members)
        yield Words.join(miss[:longest] for word in members for miss in _edits(word, len(automaton.moves[0]), rng))


class _Paths:
    """Shortest ways from the start to each state, and from each state to one that accepts."""

    def __init__(self, automaton: Automaton) -> None:
        self.moves = automaton.moves
        self.arrivals: dict[int, tuple[int, int]] = {}
        """By state: the state and the letter before it on a shortest way from the start."""
        incoming: list[list[tuple[int, int]]] = [[] for _ in self.moves]
        reached = [0]
        for state in reached:
            for letter, target in enumerate(self.moves[state]):
                incoming[target].append((state, letter))
                if target and target not in self.arrivals:
                    self.arrivals[target] = state, letter
                    reached.append(target)

        live = [state for state in reached if automaton.accepting[state]]
        self.onwards: dict[int, int | None] = dict.fromkeys(live)
        """By state from which a member can be reached: the first letter of a shortest way. None if it accepts."""
        for target in live:
            for state, letter in incoming[target]:
                if state not in self.onwards:
                    self.onwards[state] = letter
                    live.append(state)

    def way_to(self, state: int) -> list[int]:
        letters = []
        while state:
            state, letter = self.arrivals[state]
            letters.append(letter)
        return letters[::-1]

    def way_to_accept(self, state: int) -> list[int]:
        """Empty if there is none."""
        letters = []
        while (letter := self.onwards.get(state)) is not None:
            letters.append(letter)
            state = self.moves[state][letter]
        return letters

    def through_each_edge(self, rng: "np.random.Generator") -> Iterator[list[int]]:
        """The shortest member, and then for each edge the shortest word through it, completed if it can be."""
        yield self.way_to_accept(0)
        letters = len(self.moves[0])
        for edge in rng.permutation(len(self.moves) * letters).tolist():
            state, letter = divmod(edge, letters)
            target = self.moves[state][letter]
            rest = self.way_to_accept(target if target in self.onwards else state)  # a near miss, if the edge kills
            yield [*self.way_to(state), letter, *rest]

    def random_walks(self, longest: int, rng: "np.random.Generator") -> Iterator[list[int]]:
        """Members from walks that stay where a member can be reached. Each walk has favourite letters, and so loops."""
        choices = {s: [a for a, target in enumerate(self.moves[s]) if target in self.onwards] for s in self.onwards}
        while choices.get(0):
            liking = rng.random(len(self.moves[0])).tolist()
            state = 0
            letters = []
            for chance in rng.random(int(max(2, longest) ** rng.random())).tolist():
                options = choices[state]
                if not options:
                    break
                at_random = options[int(4 * chance * len(options)) % len(options)]
                letters.append(at_random if chance < 0.25 else max(options, key=liking.__getitem__))
                state = self.moves[state][letters[-1]]
            yield letters + self.way_to_accept(state)


def _take(words: Iterator[list[int]], longest: int, positions: int) -> list[Array]:
    """As ids, until there are about `positions` symbols. Each word counts for some more, as it takes time to make."""
    taken = []
    for letters in words:
        taken.append(np.array(letters[:longest], np.int32) + 1)
        positions -= len(letters) + 64
        if positions <= 0:
            break
    return taken


def _edits(word: Array, symbols: int, rng: "np.random.Generator") -> list[Array]:
    """The word with one symbol put in, changed, and left out."""
    place = int(rng.integers(len(word) + 1))
    symbol = rng.integers(1, symbols + 1, 1, word.dtype)
    before, after = word[:place], word[place:]
    return [
        np.concatenate(parts) for parts in ((before, symbol, after), (before, symbol, after[1:]), (before, after[1:]))
    ]
