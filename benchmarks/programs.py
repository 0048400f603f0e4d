"""Programs and compiled models against their peers, as ratios from one run. Prints a Markdown table."""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import ABACIST, best, call, peak_megabytes, row

import abacist

PEERS = Path(__file__).with_name("peers.py")
SHAPES = ((1, 1_000), (1, 1_000_000), (1, 10_000_000), (20_000, 50))
"""Numbers of words, and their length."""


def nested(words: int, length: int) -> list[str]:
    """Random well-nested words: balanced ones, turned to start at their lowest point."""
    steps = np.random.default_rng(length).permuted(np.tile([1, -1], (words, length // 2)), axis=1)
    turned = (np.roll(word, -1 - word.cumsum().argmin()) for word in steps)
    return [np.where(word > 0, ord("("), ord(")")).astype(np.uint8).tobytes().decode() for word in turned]


def cumsum_dyck(word: str) -> bool:
    codes = np.frombuffer(word.encode(), np.uint8)
    opened, closed = np.cumsum(codes == ord("(")), np.cumsum(codes == ord(")"))
    return bool(((np.cumsum(opened < closed) == 0) & (opened == closed))[-1])


def evaluating(options: argparse.Namespace, work: Path) -> None:
    dyck = abacist.load("dyck1")
    for count, length in SHAPES:
        words, job = nested(count, length), f"Evaluate Dyck-1, {count:,} x {length:,} symbols"
        assert dyck.results(words).all()
        ours, large = best(partial(dyck.results, words)), count * length >= 10**6
        row(job, ours, "NumPy cumsum", best(lambda w=words: list(map(cumsum_dyck, w))), 2 if large else None)
        if options.crasp and length < 10**7:
            script, program = options.crasp / "crasp.py", options.crasp / "examples/dyck1_yc24.cr"
            theirs = call(options.peer_python, PEERS, "interpreter", options.crasp, program, stdin="\n".join(words))
            row(job, ours, "C-RASP interpreter", float(theirs), 60 if large else None)
            text = "\n".join(map(" ".join, words))
            ours = best(partial(call, ABACIST, "run", program, "--input", "-", stdin=text))
            theirs = best(partial(call, options.peer_python, script, "-c", program, "-t", work / "none", stdin=text))
            row("The same from a `.cr` file, whole command", ours, "C-RASP interpreter", theirs)


def compiling(options: argparse.Namespace, work: Path) -> None:
    if options.tracr:
        theirs = float(call(options.peer_python, PEERS, "tracr"))
        ours = best(lambda: abacist.compile("dyck1", check=False))
        row("Compile Dyck-1", ours, "tracr, for length 50", theirs, 1000)
        ours = best(lambda: call(ABACIST, "compile", "dyck1", "-o", work / "compiled"))
        row("The same with its check, whole command", ours, "tracr, without imports", theirs)


def running(work: Path) -> None:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = abacist.compile("dyck1", work / "hf", format="hf", check=False)
    stock, tokenizer = AutoModelForCausalLM.from_pretrained(work / "hf"), AutoTokenizer.from_pretrained(work / "hf")
    for length in (512, 32_768):
        [word] = nested(1, length - 2)
        ids = tokenizer(" ".join(word), return_tensors="pt").input_ids
        with torch.inference_mode():
            theirs = best(partial(stock, ids, use_cache=False))
        job, target = f"Run the Dyck-1 model on {length:,} tokens", 100 if length > 512 else None
        row(job, best(partial(model.prefixes, word)), "transformers, sdpa", theirs, target)


def starting() -> None:
    ours = best(lambda: call(ABACIST, "run", "dyck1", "(())"), 5)
    theirs = best(lambda: call(sys.executable, "-c", "import numpy"), 5)
    row('`abacist run dyck1 "(())"`', ours, '`python -c "import numpy"`', theirs, 1 / 3)


def memory(work: Path) -> None:
    abacist.compile("dyck1", work / "model", check=False)
    print("\n| Symbols in one word | Peak MB of `run`, program | Model |\n|---|---|---|")
    for length in (10**6, 10**7, 10**8):
        (work / "word").write_text("(" * (length // 2) + ")" * (length // 2))
        peaks = (peak_megabytes(ABACIST, "run", s, "--input", work / "word") for s in ("dyck1", work / "model"))
        print(f"| {length:,} | " + " | ".join(f"{peak:,.0f}" for peak in peaks) + " |")


def run(options: argparse.Namespace, work: Path) -> None:
    compiling(options, work)
    evaluating(options, work)
    running(work)
    starting()
    memory(work)
