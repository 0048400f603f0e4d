"""Times the exact engine, the spectrum and the Turing machine model beside their baselines."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from timing import ABACIST, best, call, peak_megabytes, row

import abacist
from abacist.analysis import spectrum
from abacist.sources.models import solver

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from fractions_reference import Numbers

BEAVER = "1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA"


def numpy_thinker(model, prompts):
    """Latent thought in one layer, cached and vectorised over the batch, with the same rounding on int64."""
    network, s = model.network, model.arithmetic.s
    top, (block,) = 4**s - 1, network.blocks
    attention, table = (
        block.attention,
        np.array([Numbers(0, s).exp(x / 2**s) * 2**s for x in range(-top, top + 1)], int),
    )

    def whole(x):
        return (x * 2**s).astype(np.int64)

    def dot(pairs):
        total = 0
        for a, b in pairs:
            product = a * b
            total = np.clip(total + np.clip((product + 2 ** (s - 1) - (product > 0)) >> s, -top, top), -top, top)
        return total

    def linear(affine, x):
        used = np.flatnonzero(affine.weight.any(axis=0))
        return np.clip(dot((x[..., i, None], whole(affine.weight[:, i])) for i in used) + whole(affine.bias), -top, top)

    def run():
        rows, length = whole(network.positions.rows), prompts.shape[1]
        x = np.clip(whole(network.embedding)[prompts] + rows[:length], -top, top)
        keys, values, x = linear(attention.key, x), linear(attention.value, x), x[:, -1:]
        for position in range(length, len(rows) + 1):
            query = linear(attention.query, x)
            exps = table[top + dot((query[..., i], keys[..., i]) for i in range(query.shape[2]))]
            total = np.minimum(exps.sum(axis=1, keepdims=True), top)
            weights = ((exps << (s + 1)) + total - 1) // (2 * total)
            mixed = dot((weights[:, j, None], values[:, j]) for j in np.flatnonzero(weights.any(axis=0)))[:, None]
            x = np.clip(x + linear(attention.output, mixed), -top, top)
            x = np.clip(x + linear(block.feedforward[1], linear(block.feedforward[0], x).clip(0)), -top, top)
            if position == len(rows):
                return x[:, 0, 0] > 0
            x = np.clip(x + rows[position], -top, top)
            keys, values = (
                np.hstack((old, linear(m, x))) for old, m in ((keys, attention.key), (values, attention.value))
            )
        return None

    return run


def exact_engine():
    for length, width, count in ((256, 16, 256), (1024, 32, 64)):
        model = abacist.compile(f"parity:{length}", width=width, check=False)
        rows = np.random.default_rng(0).integers(2, size=(count, length))
        words, prompts = ["".join(map(str, bits)) for bits in rows], model.codec.tokens(rows)
        baseline = numpy_thinker(model.model, prompts)
        assert baseline().tolist() == model.results(words).tolist()
        every, cores = best(lambda m=model, w=words: m.results(w)), solver.cores
        solver.cores = lambda: 1
        one, solver.cores = best(lambda m=model, w=words: m.results(w)), cores
        row(f"Latent parity, {count} x {length:,} bits, one core", one, "vectorised NumPy", best(baseline), 5)
        if length == 256:
            slow = best(lambda m=model, p=prompts: Numbers(0, 2).think(m.model.network, p[0].tolist()))
            row("The same, for each word", one / count, "fractions", slow, 1000)
        row("The same on all cores", every, "one core", one)


def numpy_spectrum(table):
    x, half = 1.0 - 2 * table, 1
    while half < len(x):
        pairs = x.reshape(-1, 2, half)
        difference = pairs[:, 0] - pairs[:, 1]
        pairs[:, 0] += pairs[:, 1]
        pairs[:, 1], half = difference, 2 * half
    return np.bincount(np.bitwise_count(np.arange(len(x), dtype=np.uint32)), (x / len(x)) ** 2)


def fourier(boofun_python):
    for length in (18, 24):
        table = spectrum.Cube(abacist.load("never-behind"), length).table(print)
        assert np.allclose(numpy_spectrum(table), abacist.spectrum("never-behind", length).weights)
        ours = best(lambda n=length: abacist.spectrum("never-behind", n))
        row(
            f"Spectrum at length {length}, from the program",
            ours,
            "NumPy, from its table",
            best(lambda t=table: numpy_spectrum(t)),
            2,
        )
        if boofun_python:
            script = (
                "import boofun, numpy, sys, time; table = "
                "numpy.random.default_rng(0).random(2**int(sys.argv[1])) < .5\n"
                "boofun.create(table[:1024]).fourier(); f = boofun.create(table); t = time.perf_counter(); "
                "f.fourier()\n"
                "print(time.perf_counter() - t)"
            )
            row("", ours, "boofun, from a table", float(call(boofun_python, "-c", script, length)), 2)
    command = ABACIST, "spectrum", "never-behind", "--length", 24
    row(
        "The same, whole command",
        best(lambda: call(*command)),
        "NumPy, from its table",
        best(lambda: numpy_spectrum(table)),
    )
    print(f"| Its peak: {peak_megabytes(*command):.0f} MB, for 64 MB of coefficients |")


def dictionary_simulator(limit):
    rows = zip("ABCDE", BEAVER.split("_"), strict=True)
    rules = {(q, a): (int(r[3 * a]), 1 if r[3 * a + 1] == "R" else -1, r[3 * a + 2]) for q, r in rows for a in (0, 1)}
    tape, head, state, steps = {}, 0, "A", 0
    while state != "Z" and steps < limit:
        tape[head], move, state = rules[state, tape.get(head, 0)]
        head, steps = head + move, steps + 1
    return steps, sum(tape.values())


def beaver(folder):
    model, marks = abacist.compile(f"tm:{BEAVER}", folder), []
    for limit in (100, 1_000_000):
        model.run("", limit)
        row(
            f"BB5 model, {limit:,} steps",
            best(lambda n=limit: model.run("", n)),
            "a Python dictionary",
            best(lambda n=limit: dictionary_simulator(n)),
        )
    began = time.perf_counter()
    outcome = model.run("", 10**8, lambda steps: marks.append((steps, time.perf_counter())))
    ours, theirs = time.perf_counter() - began, best(lambda: dictionary_simulator(10**8))
    row(
        f"BB5 model to the end: {outcome.steps:,} steps, {outcome.tape.count('1'):,} ones",
        ours,
        "a Python dictionary",
        theirs,
        1,
    )
    command = ABACIST, "run", folder, "--max-steps", 10**8, "--json"
    row("The same, whole command", best(lambda: json.loads(call(*command))), "a Python dictionary", theirs)
    direct = best(lambda: abacist.load(f"tm:{BEAVER}").run("", 10**8))
    row("BB5 simulated directly", direct, "a Python dictionary", theirs)
    steps, times = np.array(marks[2:])[np.linspace(0, len(marks) - 3, 5).astype(int)].T
    print(
        f"| ns a token, by quarter: {(1e9 * np.diff(times) / np.diff(steps)).round()}; peak "
        f"{peak_megabytes(*command):,.0f} MB |"
    )


def run(options, work):
    exact_engine()
    fourier(options.peer_python if options.boofun else None)
    beaver(work / "beaver")
