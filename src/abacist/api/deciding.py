"""Whether a language is in the counting logic."""

import json
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError, option
from abacist.logic.program_decision import ProgramDecision
from abacist.logic.regular.decision import Decision
from abacist.logic.regular.mealy import Convention
from abacist.results import Kind
from abacist.sources import Source, SourceLike, load
from abacist.sources.abilities import HasAutomaton, HasProgram
from abacist.sources.resolve import AlphabetLike, names_a_source


def decide(
    regex: SourceLike, accept: Convention = "last", *, alphabet: AlphabetLike | None = None
) -> Decision | ProgramDecision:
    """Whether a language is in the logic. A yes comes with a program, and a no with a certificate.

    Args:
        regex: A regex, an automaton, or a source. Text that names a source is that source, and `re:` forces a regex.
        accept: Whether a word's verdict is read at its `"last"` symbol, or at an `"eos"` token after it.
        alphabet: Declares the symbols. By default a regex has those that it can match.

    >>> abacist.decide("a+b+a+")
    a+b+a+: yes, at depth 3
    >>> abacist.decide(".*aa.*").definable
    False
    """
    is_bare_regex = isinstance(regex, str) and not names_a_source(regex)
    source = load(f"re:{regex}" if is_bare_regex else regex, alphabet)
    name = regex if isinstance(regex, str) else source.name
    if isinstance(source, HasAutomaton):
        return source.decide(accept, name)
    return _decide_program(source, name, accept)


def _decide_program(source: Source, name: str, accept: Convention) -> ProgramDecision:
    if not isinstance(source, HasProgram) or source.kind is not Kind.TRUTH:
        raise AbacistError(
            f"{source.name} is not a regex, an automaton or a program that gives true or false, so nothing decides it."
        )
    program = source.exact_program()
    if program.uses_positions or program.looks_ahead:
        raise AbacistError(
            f"{source.name} uses positions or counts of the future, and no method decides whether a program can do "
            "without them. If its language is regular, give a regex for it."
        )
    if accept != "last":
        raise AbacistError(f"a program answers at the last symbol, so {option('accept', accept)} does not apply.")
    domain = source.domain

    return ProgramDecision(
        program, name, lambda words: domain.keeps_promises(program.alphabet.translate(words, domain.alphabet))
    )


def save_certificate(decision: Decision, path: Path) -> None:
    data = {
        "abacist_seal": files.SEAL,
        "regex": decision.name,
        "moves": decision.automaton.moves,
        "accepting": decision.automaton.accepting,
        "certificate": decision.certificate,
    }
    files.write_sealed(path, json.dumps(data).encode())
