"""`spectrum` and `protocol`."""

import json
from dataclasses import asdict
from typing import Any

import click

import abacist
from abacist.cli.options import DIFFERENT, alphabet_option, json_option
from abacist.errors import AbacistError


@click.command()
@click.argument("source")
@click.option("--length", type=int, help="The length of the words. Exact up to 26, and sampled past that.")
@click.option("--samples", type=int, help="Sample about this many words.")
@click.option("--seed", default=0)
@click.option("--by-transcript", is_flag=True, help="For a token model: split the spectrum as Theorem 4.2 does.")
@alphabet_option
@json_option
def spectrum(source: str, by_transcript: bool, as_json: bool, **options: Any) -> None:
    """Fourier weight by level, influences and average sensitivity."""
    split = abacist.transcripts(source, alphabet=options["alphabet"]) if by_transcript else None
    is_known = split is not None and options["samples"] is None and options["length"] is None
    found = split.spectrum if split and is_known else abacist.spectrum(source, **options)
    if as_json:
        facts = asdict(found)
        if split:
            facts["split"] = {key: value for key, value in asdict(split).items() if key != "spectrum"}
        print(json.dumps(facts))
    else:
        print(f"{found}\n\n{split}" if split else found)


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--guess", is_flag=True, help="Enumerate the advantage of guessing the transcript (Lemma 3.9).")
@json_option
def protocol(model: str, words: tuple[str, ...], guess: bool, as_json: bool) -> None:
    """Run a one-layer token model as Alice, Bob and Charlie. Exits with 1 if their tokens are not the model's."""
    if not (words or guess):
        raise AbacistError("give some words, or --guess.")
    loaded = abacist.load(model)
    conversations = [abacist.protocol(loaded, word) for word in words]
    outcomes: list[Any] = list(conversations)
    if guess:
        outcomes.append(abacist.guess_transcript(loaded))
    for outcome in outcomes:
        print(json.dumps(asdict(outcome), default=str) if as_json else outcome)
    if not all(conversation.matches for conversation in conversations):
        raise click.exceptions.Exit(DIFFERENT)
