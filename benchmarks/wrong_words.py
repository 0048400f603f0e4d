"""The search for wrong words: on published checkpoints, against random words, and against a loop without a cache.

    python benchmarks/wrong_words.py checkpoints CARDS
    python benchmarks/wrong_words.py random CARDS --runs DIR
    python benchmarks/wrong_words.py speed CARDS

CARDS is a folder of cards, with an index.tsv whose columns are name, card, source, where, max_length and one that
starts with "published". `random` trains models of our own into DIR, unless they are there. Times are CPU seconds on
one thread. docs/wrong-words.md explains the method.
"""

import argparse
import csv
import re
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np
import torch
from transformers import AutoModelForCausalLM

import abacist
from abacist.results import END, Kind, NextSymbols
from abacist.training.data.sampler import members_and_misses
from abacist.verification.floats.beam import follow_margins
from abacist.verification.floats.frontier import own_ids, root
from abacist.verification.floats.judge import Judge
from abacist.verification.floats.rounds import Budget, search_in_rounds
from abacist.verification.pair import Pair, pair_up
from abacist.words import Array, Words

OUR_LENGTH = 400
TUNED_ON = {"012_0_2", "D2", "D4", "aaaastar", "tomita4", "tomita3", "bin_majority", "bin_majority_interleave-2l2h16"}
"""With the first of the two tables below, the models that the search's settings were chosen on."""
TUNING_RUNS = {
    "depth": ["depth", "task.blocks=[3,4,5,6]", "model.layers=[2,4]"],
    "dyck": ["language", "task.source=dyck1", "model.layers=[2,3]"],
    "maj": ["language", "task.source=majority", "model.layers=[1,2]"],
    "anbncn": ["language", "task.source=anbncn", "model.layers=[2,3]"],
    "equal": ["language", "task.source=equal", "model.layers=[1,2]"],
    "nb": ["language", "task.source=never-behind", "model.layers=[2,3]"],
}
HELD_OUT_RUNS = {
    "depth-b": ["depth", "task.blocks=[5,6,7]", "model.layers=[3,4]", "seed=1"],
    "dyck-b": ["language", "task.source=dyck1", "model.layers=2", "model.norm=layer", "seed=1"],
    "blocks-b": ["language", "task.source=blocks-3", "model.layers=[2,3]", "seed=1"],
    "abc-b": ["language", "task.source=re:[abc]*a[abc]*b[abc]*c[abc]*", "model.layers=[2,3]", "seed=1"],
    "d2-b": ["language", "task.source=re:(a(ab)*b)*", "model.layers=2", "seed=1"],
    "first-b": ["language", "task.source=first-a", "model.layers=2", "seed=1"],
    "maj-b": ["language", "task.source=majority", "model.layers=2", "model.positions=rotary", "seed=1"],
}


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    source: str
    where: str | None
    max_length: int
    tuned_on: bool
    published: str = ""

    def pair(self) -> Pair:
        where = abacist.load(self.where) if self.where else None
        return pair_up(abacist.load(self.model), abacist.load(self.source), None, where, self.max_length)


def their_cases(cards: Path) -> Iterator[Case]:
    with (cards / "index.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            name, card = row["name"], str(cards / row["card"])
            published = next(value for key, value in row.items() if key.startswith("published"))
            where = row["where"] or None
            yield Case(name, card, row["source"], where, int(row["max_length"]), name in TUNED_ON, published)


def our_cases(folder: Path) -> Iterator[Case]:
    for name, (preset, *settings) in (TUNING_RUNS | HELD_OUT_RUNS).items():
        if not (folder / name / "results.csv").exists():
            command = ["train", preset, "-j", "1", "-o", str(folder / name), "--set", *settings]
            subprocess.run([sys.executable, "-m", "abacist", *command], check=True, capture_output=True)
        for run in sorted((folder / name / "runs").iterdir()):
            blocks = re.search(r"blocks=(\d+)", run.name)
            source = f"blocks-{blocks[1]}-next" if blocks else settings[0].removeprefix("task.source=")
            label = f"{source}, {abacist.load(run / 'model').model.layers} layers"
            yield Case(label, str(run / "model"), source, None, OUR_LENGTH, name in TUNING_RUNS)


# Published checkpoints.


def checkpoints(cases: list[Case]) -> None:
    print("| Checkpoint | Published | Verdict | None wrong up to | Word | Length | Seconds |\n" + "|---" * 7 + "|")
    for case in cases:
        began = time.process_time()
        found = abacist.verify(case.model, case.source, where=case.where, max_length=case.max_length)
        seconds = time.process_time() - began
        word = found.counterexample
        if word is not None:
            plain = in_plain_transformers(Path(case.model), word)
            assert plain == found.results[0] != abacist.load(case.source, alphabet=alphabet_for(case)).result(word)
        verdict = found.verdict + (", at the last position" if found.at_last_position else "")
        if word is None:
            verdict += f", least margin {found.least_margin:.2g}"
        published = " / ".join(f"{100 * float(share):.4g}" for share in case.published.split())
        shown = ["", ""] if word is None else [f"`{with_powers(word)}`", len(word)]
        print_row(case.name, published, verdict, found.covered_length, *shown, f"{seconds:.1f}")


def alphabet_for(case: Case) -> list[str] | None:
    return list(tomllib.loads(Path(case.model).read_text())["symbols"]) if ".py:" in case.source else None


def in_plain_transformers(path: Path, word: str) -> object:
    """The result for a word, from the card and transformers alone."""
    card = tomllib.loads(path.read_text())
    module = AutoModelForCausalLM.from_pretrained(path.parent / card["model"]).eval()
    tokens = [*card.get("before", []), *(card["symbols"][symbol] for symbol in word), *card.get("after", [])]

    def logits() -> list[float]:
        with torch.no_grad():
            return module(torch.tensor([tokens])).logits[0, -1].tolist()

    if card["answer"] == "choice":
        return logits()[card["accept"]] > logits()[card["reject"]]
    if card["answer"] == "next":
        outputs = card["symbols"] | {END: card["end"]}
        return NextSymbols(symbol for symbol, token in outputs.items() if logits()[token] > 0)
    names = {token: symbol for symbol, token in card["symbols"].items()}
    written = []
    while len(written) < card["max_tokens"] and (token := int(np.argmax(logits()))) != card.get("end"):
        written.append(names[token])
        tokens.append(token)
    return tuple(written)


def with_powers(word: str) -> str:
    """With each long repetition of one to four symbols as a power."""

    def power(match: re.Match[str]) -> str:
        base = match[1] if len(match[1]) == 1 else f"({match[1]})"
        return f" {base}^{len(match[0]) // len(match[1])} " if len(match[0]) >= 10 else match[0]

    return " ".join(re.sub(r"(.{1,4}?)\1{3,}", power, word).split())


# Against random words.


@dataclass(frozen=True)
class Outcome:
    cost: float
    """The positions read until a word was wrong, or infinity."""
    length: float
    """Of the shortest wrong word within the budget, or infinity."""


class _Found(Exception):
    pass


def by_search(pair: Pair, positions: int, seed: int, to_the_end: bool) -> Outcome:
    """Without the proof by letter counts, which reads no positions."""

    def stop_at_first(_: int) -> None:
        if judge.first_found_after is not None and not to_the_end:
            raise _Found

    judge = Judge(pair, pair.domain.max_length, stop_at_first)
    with suppress(_Found):
        search_in_rounds(judge, positions, np.random.default_rng(seed))
    return Outcome(judge.first_found_after or np.inf, np.inf if judge.wrong is None else len(judge.wrong))


class RandomWords:
    """Legal words of full length. Two samplers take turns, since each suits some languages."""

    def __init__(self, pair: Pair) -> None:
        self.judge = Judge(pair, pair.domain.max_length)
        self.length = pair.domain.max_length
        self.size = len(pair.domain.alphabet.symbols)
        self.is_restricted = bool(pair.domain.promises) and self.judge.table.has_all_promises
        self.test_words: Array | None = None
        if self.is_restricted:
            self.moves, self.completions = self._count_completions()
        elif pair.b.kind is Kind.TRUTH and not pair.domain.promises:
            lengths = range(self.length // 2, self.length + 1)
            self.test_words = members_and_misses(pair.b, lengths, 256, np.random.default_rng(0))

    def rows(self, count: int, rng: np.random.Generator) -> Array:
        """They end in zeros if they are shorter."""
        if self.is_restricted:
            return self._walks(np.arange(count) % 2 == 0, rng)
        rows = rng.integers(1, self.size + 1, (count, self.length))
        if self.test_words is not None:  # members and near misses, as in the test sets of training
            rows[::2] = self.test_words[rng.integers(len(self.test_words), size=len(rows[::2]))]
        return rows

    def _count_completions(self) -> tuple[Array, Array]:
        """By the symbols left and the state: a number in proportion to the legal ways to go on."""
        table = self.judge.table
        reached = np.zeros(1, np.intp)
        for _ in range(self.length):
            reached = np.unique(table.successors(reached[~table.hopeless[reached]]))
        known = len(table)
        moves = np.minimum(table.successors(np.arange(known)), known - 1)
        ways = [table.meant[:known].astype(float)]
        for _ in range(self.length):
            longer = ways[-1][moves].sum(axis=1)
            ways.append(longer / longer.max())
        return moves, np.array(ways)

    def _walks(self, is_uniform: Array, rng: np.random.Generator) -> Array:
        """Uniform among all legal words, or else with each symbol uniform among those that are legal."""
        rows = np.zeros((len(is_uniform), self.length), np.intp)
        states = np.zeros(len(rows), np.intp)
        for place in range(self.length):
            weights = self.completions[self.length - place - 1][self.moves[states]]
            totals = np.where(is_uniform[:, None], weights, weights > 0).cumsum(axis=1)
            letters = (totals <= rng.random((len(rows), 1)) * totals[:, -1:]).sum(axis=1)
            rows[:, place] = letters + 1
            states = self.moves[states, letters]
        return rows

    def first_wrong_lengths(self, rows: Array) -> Array:
        """For each word, the length of its shortest wrong prefix, or infinity."""
        judge = self.judge
        words = Words.from_padded(rows)
        if judge.reads_prefixes:
            results = judge.scores(words).results
        else:  # it gets the cache too, and pays for a prefix what the search pays
            cache = judge.model.empty_prefix()
            columns = [np.repeat(cache.scores().results, len(rows))]
            for place, ids in enumerate(rows.T):
                cache = cache.extend(np.arange(len(rows)) if place else np.zeros(len(rows), int), own_ids(judge, ids))
                columns.append(cache.scores().results)
            results = np.column_stack(columns).ravel()
            judge.prices.note(columns[-1])
        places = np.flatnonzero(results != judge.expected(words, np.arange(len(words.ids))))
        lengths = np.full(len(words), np.inf)
        if len(places):
            prefixes = Words.join(words.ids[place + 1 - words.offsets[place] : place + 1] for place in places)
            places = places[judge.domain.keeps_promises(prefixes)[prefixes.ends]]
            np.minimum.at(lengths, words.starts.searchsorted(places, side="right") - 1, words.offsets[places])
        return lengths

    def outcome(self, positions: int, seed: int, to_the_end: bool) -> Outcome:
        """It pays for a word at a time, though the words run in batches."""
        rng = np.random.default_rng(seed)
        costs, lengths = np.zeros(0), np.zeros(0)
        while costs.sum() < positions and (to_the_end or np.isinf(lengths).all()):
            rows = self.rows(min(128, max(8, len(costs))), rng)
            lengths = np.append(lengths, self.first_wrong_lengths(rows))
            costs = np.append(costs, (np.count_nonzero(rows, axis=1) + 1) * self.judge.prices.on_cache)
        spent = costs.cumsum()
        wrong = np.isfinite(lengths) & (spent - costs < positions)
        return Outcome(spent[wrong].min(initial=np.inf), lengths[wrong].min(initial=np.inf))


def against_random(cases: list[Case], seeds: int, with_lengths: bool) -> None:
    """The cost is the median over the seeds. The length is that of seed 0, which spends its whole budget."""
    print("| Model | Tuned on | Cost: search | random | Length: search | random |\n" + "|---" * 6 + "|")
    flawed = []
    for case in cases:
        pair = case.pair()
        positions = Budget.of(pair, 1).positions
        words = RandomWords(pair)
        first = by_search(pair, positions, 0, with_lengths), words.outcome(positions, 0, with_lengths)
        if all(outcome.cost == np.inf for outcome in first):
            continue
        others = [(by_search(pair, positions, s, False), words.outcome(positions, s, False)) for s in range(1, seeds)]
        ours, theirs = (
            Outcome(median(o.cost for o in side), side[0].length) for side in zip(first, *others, strict=True)
        )
        flawed.append((case.tuned_on, ours, theirs))
        figures = map(number, (ours.cost, theirs.cost, ours.length, theirs.length))
        print_row(case.name, "yes" if case.tuned_on else "no", *figures)

    print(
        "\n| Models | Flawed | Found: search | random | Median cost: search | random | Median length: search | random |"
    )
    print("|---" * 8 + "|")
    flawed.sort(key=lambda row: not row[0])
    groups = [("Tuned on" if key else "Held out", list(rows)) for key, rows in groupby(flawed, lambda row: row[0])]
    groups.append(("All", flawed))
    for label, rows in groups:
        _, *sides = zip(*rows, strict=True)
        found = [sum(outcome.cost < np.inf for outcome in side) for side in sides]
        costs = [number(median(outcome.cost for outcome in side)) for side in sides]
        lengths = [number(median(outcome.length for outcome in side)) for side in sides]
        print_row(label, len(rows), *found, *costs, *lengths)


def number(value: float) -> str:
    return "none" if value == np.inf else f"{value:,.0f}"


# Against a loop without a shared cache.


def speed(cases: list[Case], width: int = 200) -> None:
    """Results a second. The loop gets the better of two batch sizes, and is timed at lengths up to the last."""
    print("| Checkpoint | Beam | Loop, one result a word | Ratio | Loop, all prefixes |\n" + "|---" * 5 + "|")
    for case in cases:
        judge = Judge(case.pair(), case.max_length)
        judge.confirm = lambda word: False  # a wrong word would end the beam early
        began = time.process_time()
        follow_margins(root(judge), case.max_length, width * case.max_length, True, np.random.default_rng(0))
        beam = judge.positions / (time.process_time() - began)

        card = tomllib.loads(Path(case.model).read_text())
        module = AutoModelForCausalLM.from_pretrained(Path(case.model).parent / card["model"]).eval()
        lengths = np.linspace(1, case.max_length, 7).astype(int).tolist()
        seconds = [min(seconds_a_word(module, batch, length + 1) for batch in (16, 64)) for length in lengths]
        loop = case.max_length / np.trapezoid(seconds, lengths)
        print_row(case.name, number(beam), number(loop), f"{beam / loop:.0f}x", number(lengths[-1] / seconds[-1]))


def seconds_a_word(module: torch.nn.Module, batch: int, length: int) -> float:
    tokens = torch.randint(2, (batch, length))
    times = []
    for _ in range(2):
        began = time.process_time()
        with torch.inference_mode():
            module(tokens, use_cache=False)
        times.append(time.process_time() - began)
    return min(times) / batch


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["checkpoints", "random", "speed"])
    parser.add_argument("cards", type=Path)
    parser.add_argument("--runs", type=Path, help="where our own models are trained")
    parser.add_argument("--only", default="", help="a regex for the names of the models")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tuning", action="store_true", help="only the costs, on the models that are tuned on")
    parser.add_argument("--max-length", type=int, help="for all models, in place of their own limits")
    options = parser.parse_args()
    torch.set_num_threads(1)
    cases = list(their_cases(options.cards))
    if options.measure == "random" and options.runs:
        cases += our_cases(options.runs)
    cases = [case for case in cases if re.search(options.only, case.name) and (case.tuned_on or not options.tuning)]
    if options.max_length:
        cases = [replace(case, max_length=options.max_length) for case in cases]
    if options.measure == "random":
        against_random(cases, options.seeds, with_lengths=not options.tuning)
    else:
        {"checkpoints": checkpoints, "speed": speed}[options.measure](cases)


if __name__ == "__main__":
    main()
