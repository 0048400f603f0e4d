"""Compares a model that is not exact by construction with another source, and says what is known afterwards."""

from collections.abc import Callable
from dataclasses import replace

from abacist.comparison import Comparison
from abacist.errors import AbacistError, option, plural
from abacist.verification.floats.count_proof import CountProof
from abacist.verification.floats.judge import THIN, Judge
from abacist.verification.floats.rounds import Budget, find_wrong_word
from abacist.verification.trial import Trial
from abacist.words import Array, runs_of

_SHOWN = 10_000
"""A wrong word is printed whole, so that it can be pasted, unless it has more characters than this."""
_SHOWN_CLOSE_CALL = 40
_SHOWN_RUNS = 8


def compare_floats(
    trial: Trial,
    budget: Budget,
    on_positions: Callable[[int], None] | None = None,
    on_length: Callable[[int], None] | None = None,
) -> Comparison:
    """The callbacks get the positions that the model has read, and the length that a proof by counts has reached."""
    judge = Judge(trial.pair, budget.longest, on_positions)
    proof = find_wrong_word(judge, budget.positions, trial.effort, on_length)
    trial.words = judge.words
    trial.longest = max(judge.longest_tried, proof.length if proof else 0)
    comparison = _no_difference(trial, judge, proof) if judge.wrong is None else _difference(trial, judge, proof)
    thin_word = proof.thin_word if proof else None
    return replace(
        comparison,
        covered_length=judge.covered if judge.covered >= judge.domain.min_length else None,
        least_margin=judge.closest.margin if judge.closest else None,
        least_margin_word=trial.spelled(judge.closest.word) if judge.closest else None,
        thin_word=None if thin_word is None else trial.spelled(thin_word),
        at_last_position=_is_at_last_position(judge),
        positions=judge.positions,
    )


def _is_at_last_position(judge: Judge) -> bool:
    """The last but one counts too, since in training the very last often holds only an end token."""
    limit = judge.source.domain.max_length
    if judge.wrong is None or limit is None or judge.domain.has_one_length:
        return False
    return len(judge.wrong) >= limit - 1


def _difference(trial: Trial, judge: Judge, proof: CountProof | None) -> Comparison:
    assert judge.wrong is not None
    if len(judge.wrong) > judge.domain.min_length and judge.covered >= judge.domain.min_length:
        everything = judge.is_finished
        trial.remarks.append(
            "No shorter word differs" if everything else f"No word up to length {judge.covered} differs"
        )
    if _is_at_last_position(judge):
        limit = judge.source.domain.max_length
        hedge = "" if judge.is_finished else ", as far as the search found"
        trial.remarks.append(
            f"The model fails only at the last of its positions{hedge}: it reads up to {limit:,} symbols"
        )
    if proof and proof.thin_word is not None and len(proof.thin_word) < len(judge.wrong):
        trial.remarks.append(f"Rounding might also change its result on {_briefly(proof.thin_word, trial)}")
    return trial.differ(judge.wrong, shown=_SHOWN)


def _no_difference(trial: Trial, judge: Judge, proof: CountProof | None) -> Comparison:
    if judge.closest is None:
        raise AbacistError(f"nothing was compared, since the search found none of the {trial.pair.description}.")
    closest = _briefly(judge.closest.word, trial)
    trial.remarks.append(f"The least margin is {judge.closest.margin:.2g}, on {closest}")
    limit = judge.domain.max_length
    if proof and not proof.thin_classes and limit is not None and proof.length >= limit:
        trial.remarks[-1] += f", where rounding moves it by at most {proof.largest_error:.2g}"
        return trial.proved("the model sees only the letter counts and the last letter, and is right on all of them")
    is_sure = judge.closest.margin >= THIN and not (proof and proof.thin_classes)
    if judge.covered == limit and is_sure:
        return trial.proved("they agree on every word of the domain")

    if proof and proof.length >= 0:
        trial.remarks.append(_extent_of(proof, trial))
    elif judge.closest.margin < THIN:
        trial.remarks.append("Another order of summing might cross so thin a margin")
    trial.remarks.append("This is not a proof" if not proof else "This is not a proof for the whole domain")
    findings = []
    if judge.covered >= judge.domain.min_length:
        findings.append(f"on any word up to length {judge.covered:,}")
    if judge.longest_tried > judge.covered:
        findings.append(f"in {judge.words:,} tries on words of up to {plural(judge.longest_tried, 'symbol')}")
    return trial.comparison("tested", f"no difference {', or '.join(findings) or 'on the words tried'}")


def _extent_of(proof: CountProof, trial: Trial) -> str:
    basis = "The model sees only the letter counts and the last letter"
    if proof.thin_word is None:
        return f"{basis}, so {option('max_length', proof.length)} gives a proof"
    return (
        f"{basis}, and up to length {proof.length:,} it is right whatever the rounding, except on "
        f"{plural(proof.thin_classes, 'combination')} of those, where the margin is too thin to tell, as on "
        f"{_briefly(proof.thin_word, trial)}"
    )


def _briefly(word: Array, trial: Trial) -> str:
    """A long word of few runs is written with powers."""
    if len(word) > _SHOWN_CLOSE_CALL:
        ids, sizes = runs_of(word)
        if len(ids) <= _SHOWN_RUNS:
            runs = zip(trial.domain.alphabet.decode(ids), sizes.tolist(), strict=True)
            return " ".join(symbol if size == 1 else f"{symbol}^{size}" for symbol, size in runs)
    return trial.quoted(word, _SHOWN_CLOSE_CALL)
