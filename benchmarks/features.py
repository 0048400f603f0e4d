"""Every feature through Python and through the command line, on an input and on one ten times as large."""

import contextlib
import itertools
import os
import random
import time

from timing import ABACIST, best, peak_megabytes, seconds

import abacist

BEAVER = "tm:1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA"


def jobs(scale, fresh):
    """For each feature: its name, its size, the command, and the same in Python."""
    rng = random.Random(scale)
    words = ["".join(rng.choices("ab", k=100)) for _ in range(10_000 * scale)]
    bits = ["".join(rng.choices("01", k=200)) for _ in range(200 * scale)]
    for name, lines in (("words", words), ("bits", bits), ("few", words[: 500 * scale])):
        with open(name, "w") as file:  # noqa: PTH123
            file.write("\n".join(lines))
    blocks, regex, n = f"blocks-{7 * scale}", f"(a|bc){{{20 * scale}}}d*", 50 * scale
    abacist.compile("blocks-5", "five"), abacist.compile(blocks, "deep"), abacist.compile("parity:200", "parity")
    abacist.compile(BEAVER, "beaver").run("", 10_000), abacist.circuit("blocks-5", 100, "c.json")
    abacist.compile(f"parity:{n}", "token", thinking="token", hidden=8)
    for name, source, file, lines in (
        ("a program", "blocks-5", "words", words),
        ("its model", "five", "words", words),
        ("a regex", "re:(a|b)*abba", "words", words),
        ("a circuit", "c.json", "few", words[: 500 * scale]),
        ("latent parity", "parity", "bits", bits),
    ):
        yield (
            f"`run` {name}",
            f"{len(lines):,} words",
            ["run", source, "--input", file],
            lambda s=source, w=lines: abacist.load(s).results(w),
        )
    steps, length, updates = 500_000 * scale, 20 + 3 * (scale > 1), 100 * scale
    yield (
        "`run` a machine's model",
        f"{steps:,} steps",
        ["run", "beaver", "--max-steps", steps],
        lambda: abacist.load("beaver").run("", steps),
    )
    yield "`compile`", blocks, ["compile", blocks, "-o", "m"], lambda: abacist.compile(blocks, "m")
    yield (
        "`compile`",
        f"parity:{10 * n}",
        ["compile", f"parity:{10 * n}", "-o", "m"],
        lambda: abacist.compile(f"parity:{10 * n}", "m"),
    )
    yield "`verify` a model", blocks, ["verify", "deep", blocks], lambda: abacist.verify("deep", blocks)
    yield (
        "`decide`, with the proof",
        f"{40 * scale + 2} states",
        ["decide", regex, "-o", "p.cr"],
        lambda: abacist.decide(regex).program,
    )
    yield "`decompile`", blocks, ["decompile", "deep", "-o", "p.cr"], lambda: abacist.decompile("deep", "p.cr")
    yield (
        "`circuit`",
        f"length {n}",
        ["circuit", "anbncn", "--length", n, "-o", "d.json"],
        lambda: abacist.circuit("anbncn", n, "d.json"),
    )
    yield (
        "`spectrum`",
        f"length {length}",
        ["spectrum", "blocks-5", "--length", length],
        lambda: abacist.spectrum("blocks-5", length),
    )
    yield "`protocol`", f"{n} bits", ["protocol", "token", "1" * n], lambda: abacist.protocol("token", "1" * n)
    cell = {"model.layers": 2, "train.steps": updates}
    command = ["train", "language", "-o", f"t{scale}", "--set", *(f"{key}={value}" for key, value in cell.items())]
    yield (
        "`train`",
        f"{updates:,} steps",
        command,
        lambda: abacist.train("language", f"u{next(fresh)}", cell, progress=False),
    )
    yield "`report`", "that run", ["report", f"t{scale}"], lambda: abacist.write_report(f"t{scale}")


def run(options, work):
    print(
        "| Feature | Input | Python | Command | Peak MB | Larger input | Python | Command | Peak MB |\n"
        + "|---" * 9
        + "|"
    )
    columns, fresh = [], itertools.count()
    with contextlib.chdir(work), open(os.devnull, "w") as sink, contextlib.redirect_stderr(sink):  # noqa: PTH123
        for scale in (1, 10):
            columns.append([])
            for name, size, command, call in jobs(scale, fresh):
                began = time.perf_counter()
                peak = peak_megabytes(ABACIST, *command)
                whole = time.perf_counter() - began
                columns[-1].append([name, size, seconds(best(call, 0.5)), seconds(whole), f"{peak:,.0f}"])
    for small, large in zip(*columns, strict=True):
        print("| " + " | ".join(small + large[1:]) + " |")
