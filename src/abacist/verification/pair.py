"""Two sources, and the words on which they are to be compared.

Only a declared alphabet narrows a comparison. Where nobody has declared one, the search reads every symbol that either
source spells, and one more for each class of symbols that they cannot tell apart.
"""

from dataclasses import dataclass

import numpy as np

from abacist.errors import AbacistError, option, shorten
from abacist.logic import Program
from abacist.logic.regular.characters import other_classes
from abacist.results import Kind
from abacist.sources import Domain, Source
from abacist.sources.abilities import Adapts, HasModel, IsProgram, MayLackEnd, RunsMachine, guide_of, reads_prefixes
from abacist.sources.domain import Promise
from abacist.words import Alphabet, Array, Words


@dataclass(frozen=True)
class Pair:
    a: Source
    b: Source
    domain: Domain
    """What is searched. Its alphabet is closed."""
    description: str
    """The words that a verdict speaks of."""
    notes: tuple[str, ...]
    """Sentences on what the comparison leaves out, without having been asked to."""
    own_symbols: tuple[frozenset[str], frozenset[str]]
    """The symbols that are known to be meant for each source: those declared, or else those that it spells."""
    guides: tuple[object, ...]
    """All whose structure can show where hard words lie: the two sources and the promises."""

    @property
    def sources(self) -> tuple[Source, Source]:
        return self.a, self.b

    def guiding_programs(self) -> list[Program]:
        """The different programs that show where hard words lie."""
        programs = filter(None, map(guide_of, self.guides))
        return list({program.result: program for program in programs}.values())


def pair_up(
    a: Source, b: Source, alphabet: Alphabet | None = None, where: Source | None = None, max_length: int | None = None
) -> Pair:
    """`alphabet`, `where` and `max_length` narrow the comparison."""
    if max_length is not None and max_length < 0:
        raise AbacistError(f"{option('max_length')} must not be negative.")
    readers = [a, b, where] if where else [a, b]
    if alphabet:
        check_all_read(readers, alphabet)
        shown = searched = alphabet
    else:
        shown, searched = _shared(readers)
    if not searched.symbols and all(source.domain.alphabet.open for source in readers):
        raise AbacistError(f"they have no symbol in common that they spell. Give some with {option('alphabet')}.")
    if not searched.symbols:
        raise _no_words(readers)
    own_symbols = frozenset((alphabet or a.domain.alphabet).symbols), frozenset((alphabet or b.domain.alphabet).symbols)
    left_out = [] if alphabet else _left_out(readers, searched)

    readers = [adapted(source, searched) for source in readers]  # how long a word may be can depend on its symbols
    a, b = readers[:2]
    shortest, longest = _shared_lengths(readers, max_length)
    if a.kind is not b.kind:
        raise AbacistError(f"{a.name} gives {a.kind.value} and {b.name} gives {b.kind.value}: they cannot be compared.")
    notes = []
    if max_length is not None and longest != max_length:
        notes.append(f"No word is longer than {longest:,}, since one of them reads no more")
    if any(isinstance(source, MayLackEnd) and source.is_silent_on_end for source in (a, b)):
        a = _without_end(a)
        b = _without_end(b)
        notes.append("The card has no `end`, so whether a word may end is left out")
    if left_out:
        notes.append(f"Only one of them reads {shorten(' '.join(left_out))}, so that is left out")
    promises = _distinct(a.domain.promises + b.domain.promises)
    guides: list[object] = [a, b, *promises]
    if where:
        where = readers[2]
        if where.kind is not Kind.TRUTH:
            raise AbacistError(f"{option('where')} needs true or false, and {where.name} gives {where.kind.value}.")
        promises += [*where.domain.promises, _as_promise(where)]
        guides.append(where)
    return Pair(
        a,
        b,
        Domain(searched, shortest, longest, tuple(promises)),
        str(Domain(shown, shortest, longest, tuple(promises))),
        tuple(notes),
        own_symbols,
        tuple(guides),
    )


def _left_out(readers: list[Source], searched: Alphabet) -> list[str]:
    """The symbols that one side spells and a declared alphabet lacks. Nothing else may narrow a comparison."""
    a, b = readers[:2]
    spelled = dict.fromkeys(a.domain.alphabet.symbols + b.domain.alphabet.symbols)
    not_input = _not_input(readers)
    left_out = [symbol for symbol in spelled if symbol not in searched.ids and symbol not in not_input]
    for symbol in left_out:
        unable = [source for source in readers if not can_read(source, symbol)]
        if all(source.domain.alphabet.open for source in unable):
            raise AbacistError(
                f"{unable[0].name} cannot read {symbol!r} as one symbol, and the other source has it. "
                f"Choose the symbols to compare on with {option('alphabet')}."
            )
    return left_out


def _shared_lengths(readers: list[Source], max_length: int | None) -> tuple[int, int | None]:
    """The least and the greatest length that all read."""
    limits = [max_length, *(source.domain.max_length for source in readers)]
    longest = min((limit for limit in limits if limit is not None), default=None)
    shortest = max(source.domain.min_length for source in readers)
    if longest is not None and shortest > longest:
        raise _no_words(readers)
    return shortest, longest


def _no_words(readers: list[Source]) -> AbacistError:
    spoken = "; ".join(f"{source.name} reads {source.domain}" for source in readers)
    return AbacistError(f"there are no words to compare on: {spoken}.")


def check_all_read(readers: list[Source], alphabet: Alphabet) -> None:
    for source in readers:
        for symbol in alphabet.symbols:
            if not can_read(source, symbol):
                raise AbacistError(f"{source.name} cannot read {symbol!r}: it reads {source.domain}.")


def _shared(readers: list[Source]) -> tuple[Alphabet, Alphabet]:
    """The alphabet that all can read, as a user is told of it and as it is searched."""
    spelled = list(dict.fromkeys(symbol for source in readers for symbol in source.domain.alphabet.symbols))
    distinctions = [members for source in readers if isinstance(source, Adapts) for members in source.distinctions()]
    stand_ins = list(other_classes(distinctions, spelled))
    not_input = _not_input(readers)

    def all_read(symbols: list[str]) -> tuple[str, ...]:
        return tuple(s for s in symbols if s not in not_input and all(can_read(source, s) for source in readers))

    common, others = all_read(spelled), all_read(stand_ins)
    return Alphabet(common, open=bool(others)), Alphabet(common + others)


def _not_input(readers: list[Source]) -> set[str]:
    """A machine's blank, which only another machine can be held to, and its head marker, which only its model can."""
    machines = [source for source in readers[:2] if isinstance(source, RunsMachine)]
    markers = {machine.legend.marker for machine in machines if machine.legend.marker}
    if len(machines) == 1:
        return markers | {machines[0].legend.symbols[0]}
    return set() if any(isinstance(machine, HasModel) for machine in machines) else markers


def can_read(source: Source, symbol: str) -> bool:
    if isinstance(source, Adapts):
        return source.can_read(symbol)
    return source.domain.alphabet.open or symbol in source.domain.alphabet.ids


def adapted(source: Source, alphabet: Alphabet) -> Source:
    return source.over(alphabet) if isinstance(source, Adapts) else source


def _without_end(source: Source) -> Source:
    from abacist.sources.next_symbols import KnowsNextSymbols

    return source.without_end() if isinstance(source, KnowsNextSymbols) else source


def _distinct(promises: tuple[Promise, ...]) -> list[Promise]:
    """A model records the promises of its program, so both sides often make the same one."""
    return list({p.program.result if isinstance(p, IsProgram) else p: p for p in promises}.values())


def _as_promise(source: Source) -> Promise:
    return source if reads_prefixes(source) else _WholeWords(source)


class _WholeWords:
    """A source that is asked about whole words only. No shorter prefix is known to be in its language."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        self.domain = source.domain

    def values(self, words: Words) -> Array:
        accepted = np.zeros(len(words.ids), bool)
        results = self.source.final_values(words).tolist()
        for result in results:
            if not isinstance(result, bool):
                raise AbacistError(
                    f"{option('where')} needs true or false, and on some word the result of {self.name} is {result}."
                )
        accepted[words.ends] = results
        return accepted
