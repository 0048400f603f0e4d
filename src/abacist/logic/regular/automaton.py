"""Complete deterministic automata, and how they are built from tables of transitions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from abacist.errors import AbacistError, plural, shorten
from abacist.logic.regular.nondeterministic import EPSILON, Transition, determinise
from abacist.logic.regular.state_graphs import Moves, merge
from abacist.words import Alphabet, check_symbol, normalise

State = TypeVar("State", bound=Hashable)


@dataclass(frozen=True, repr=False)
class Automaton:
    """A complete deterministic automaton. Build one with `Automaton.of`, and use it wherever a source is wanted.

    State 0 is the start, and a letter is the index of a symbol in `alphabet.symbols`. `moves[state][letter]` is the
    next state, and `accepting[state]` says whether a word that ends there is in the language.

    >>> even = abacist.Automaton.of({0: {"a": 1}, 1: {"a": 0}}, start=0, accepting=[0])
    >>> even.moves, even.accepting
    ([[1], [0]], [True, False])
    >>> abacist.load(even).accepts("aaaa")
    True
    """

    alphabet: Alphabet
    moves: Moves
    accepting: Sequence[bool]

    @classmethod
    def of(
        cls,
        transitions: Mapping[State, Mapping[str, object]],
        start: State,
        accepting: Iterable[State],
        alphabet: Iterable[str] = (),
    ) -> "Automaton":
        """An automaton from a table, which may be nondeterministic.

        Args:
            transitions: `{state: {symbol: target}}`. A target is a state, or a set or list of states. The symbol `""`
                is an epsilon move. A missing transition rejects.
            start: The start state.
            accepting: The accepting states.
            alphabet: Symbols to have besides those of the transitions.

        >>> ends_in_ab = {0: {"a": {0, 1}, "b": 0}, 1: {"b": 2}}
        >>> abacist.Automaton.of(ends_in_ab, start=0, accepting=[2])
        <Automaton: 3 states over a b>
        """
        if start not in transitions:
            raise AbacistError(f"the start state {shorten(repr(start))} is not a key of the transitions.")
        final = set(accepting)
        named = final | transitions.keys()
        listed = [
            Transition(source, symbol, state)
            for source, row in transitions.items()
            for symbol, target in row.items()
            for state in _states_in(target, named)
        ]
        if unknown := final - transitions.keys() - {transition.target for transition in listed}:
            raise AbacistError(
                f"the accepting state {shorten(min(map(repr, unknown)))} is not in the transitions. "
                "Give the accepting states as a list."
            )
        symbols = {symbol for row in transitions.values() for symbol in row} - {EPSILON}
        return cls.from_transitions(listed, start, final, [*alphabet, *sorted(symbols, key=str)])

    @classmethod
    def from_transitions(
        cls,
        transitions: Iterable[tuple[Hashable, str, Hashable]],
        start: Hashable,
        accepting: Iterable[Hashable],
        alphabet: Iterable[str] = (),
    ) -> "Automaton":
        """An automaton from a list of edges, which may be nondeterministic.

        Args:
            transitions: Triples of a state, a symbol and the next state. The symbol `""` is an epsilon move.
            start: The start state.
            accepting: The accepting states.
            alphabet: Symbols to have besides those of the transitions.

        >>> abacist.Automaton.from_transitions([("p", "a", "q"), ("q", "", "p")], "p", ["q"])
        <Automaton: 2 states over a>
        """
        listed = [Transition(*transition) for transition in transitions]
        read = {transition.symbol for transition in listed} - {EPSILON}
        given = [*alphabet, *sorted(read, key=str)]
        for symbol in given:
            check_symbol(symbol)
        if not given:
            raise AbacistError("an automaton needs at least one symbol.")
        symbols = tuple(dict.fromkeys(map(normalise, given)))
        if not read.issubset(symbols):
            listed = [Transition(source, normalise(symbol), target) for source, symbol, target in listed]
        subsets, moves = determinise(listed, start, symbols)
        final = set(accepting)
        return cls(Alphabet(symbols), moves, [not final.isdisjoint(subset) for subset in subsets])

    @cached_property
    def minimal(self) -> "Automaton":
        """The automaton with the fewest states for the same language.

        >>> abacist.Automaton.of({0: {"a": 1}, 1: {"a": 0}}, start=0, accepting=[0, 1]).minimal
        <Automaton: 1 state over a>
        """
        kept, moves = merge(self.moves, self.accepting)
        return Automaton(self.alphabet, moves, [self.accepting[state] for state in kept])

    def is_trap(self, state: int) -> bool:
        """Whether every letter leads from `state` back to it.

        >>> abacist.decide("a+", alphabet="ab").automaton.is_trap(0)
        False
        """
        return set(self.moves[state]) == {state}

    def is_live(self, state: int) -> bool:
        """For a minimal automaton: whether an accepting state can be reached from `state`. Only a trap can fail that.

        >>> abacist.decide("a+", alphabet="ab").automaton.is_live(0)
        True
        """
        return self.accepting[state] or not self.is_trap(state)

    def prefixes(self) -> "Automaton":
        """For a minimal automaton: the automaton of the words that some member starts with.

        >>> abacist.load(abacist.decide("ab").automaton.prefixes()).accepts("a")
        True
        """
        return Automaton(self.alphabet, self.moves, [self.is_live(state) for state in range(len(self.moves))])

    def spell(self, letters: Iterable[int]) -> str:
        """The word with these `letters`, which are indices into the alphabet, as one would type it.

        >>> abacist.Automaton.of({0: {"a": 0, "b": 0}}, start=0, accepting=[0]).spell([1, 0, 0])
        'baa'
        """
        separator = "" if self.alphabet.by_character else " "
        return separator.join(self.alphabet.symbols[letter] for letter in letters)

    def __repr__(self) -> str:
        return f"<Automaton: {plural(len(self.moves), 'state')} over {self.alphabet}>"


def _states_in(target: object, named: AbstractSet[object]) -> Iterable[Hashable]:
    """The states that an entry of the table stands for. A frozenset or a tuple may itself be the name of a state."""
    if isinstance(target, set | list):
        return target
    if not isinstance(target, Hashable):
        raise AbacistError(f"a target is a state, or a set or list of states, not {shorten(repr(target))}.")
    if isinstance(target, frozenset) and target not in named:
        return target
    if isinstance(target, tuple) and target not in named and not named.isdisjoint(target):
        raise AbacistError(
            f"the target {shorten(repr(target))} could be one state or several. "
            "Write several as a set, or make the one a key of the transitions."
        )
    return [target]
