"""What the name of a halting state says about the input, for formats that declare no accepting states."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
"""A word of a name in snake_case, kebab-case or camelCase."""
_VERDICT = re.compile(r"(?:q|halt)?(accept|reject)(?:s|ed|ing)?")
"""Textbooks write q with a subscript, which people type as qaccept."""
_NEGATION = re.compile(r"q?(no|not|non|un|never|false|fail|failed|cannot|cant|wont|dont|doesnt|didnt|isnt)")


def verdicts_by_name(halting_states: Iterable[str]) -> tuple[list[str], list[str]]:
    """The accepting and the rejecting states among these. A name that leaves a doubt is in neither list.

    >>> verdicts_by_name(["halt-accept", "qReject", "not_accept", "qa"])
    (['halt-accept'], ['qReject'])
    """
    verdicts = {state: _verdict_in(state) for state in halting_states}
    accepting = [state for state, verdict in verdicts.items() if verdict == "accept"]
    rejecting = [state for state, verdict in verdicts.items() if verdict == "reject"]
    return accepting, rejecting


def _verdict_in(name: str) -> str | None:
    """Which of "accept" and "reject" the name has as a whole word, if it has just one and does not negate it."""
    if "accept" in name.lower() and "reject" in name.lower():
        return None
    if re.search(r"[!~¬?]", name):
        return None
    words = [word.lower() for word in _WORD.findall(re.sub("['\u2019]", "", name))]
    for place, word in enumerate(words):
        if verdict := _VERDICT.fullmatch(word):
            # In reject_not_prime, the negation belongs to the word after it.
            negated = any(_NEGATION.fullmatch(other) for other in [*words[:place], words[-1]])
            return None if negated else verdict[1]
    return None
