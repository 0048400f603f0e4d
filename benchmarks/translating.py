"""The decision procedure beside the public deciders, and the growth of decompiled programs and of circuits."""

import csv
import json
import random
import time
from pathlib import Path

import numpy as np
from timing import best, call, row, seconds

import abacist
from abacist import Automaton
from abacist.logic.regular.decision import Decision
from abacist.model.model import Model, Rounded
from abacist.sources.models.codecs import PositionCodec
from abacist.training.config import ModelSettings
from abacist.training.initial import Initialiser


def dyck(size):
    return Automaton.of(
        {h: {s: t for s, t in (("a", h + 1), ("b", h - 1)) if 0 <= t < size} for h in range(size)}, 0, [0]
    )


def tangled(size):
    """A random automaton in which every state can be reached."""
    rng = random.Random(size)
    moves = {state: {"a": (state + 1) % size, "b": rng.randrange(size)} for state in range(size)}
    return Automaton.of(moves, 0, rng.sample(range(size), size // 2))


def deciding(options):
    def theirs(automata):
        data = json.dumps([(a.alphabet.symbols, a.moves, a.accepting) for a in automata])
        peers = Path(__file__).with_name("peers.py")
        return min(
            float(call(options.peer_python, peers, "decider", folder, stdin=data)) for folder in options.deciders
        )

    if options.regexes:
        rows = list(csv.DictReader(options.regexes.read_text().splitlines(), delimiter="\t"))
        automata = [abacist.load(f"re:{entry['regex']}", entry["alphabet"]).automaton for entry in rows]
        peer = theirs(automata)
        row(
            f"{len(rows)} verdicts, from automata",
            best(lambda: [Decision(a, "", "eos") for a in automata]),
            "the faster decider",
            peer,
            10,
        )
        ours = best(lambda: [abacist.decide(entry["regex"], "eos", alphabet=entry["alphabet"]) for entry in rows])
        row("The same from regexes", ours, "the faster decider, from automata", peer)
    for name, family in (("Bounded Dyck", dyck), ("Random", tangled)):
        large = family(1000)
        row(
            f"{name}, 1,000 states",
            best(lambda a=large: abacist.decide(a)),
            "the faster decider, 30 states",
            theirs([family(30)]),
            1,
        )


def large_programs():
    for width in (32, 48, 64):
        settings = ModelSettings(2, width, 1, 2 * width, "none", "none", key_width=1, value_width=3)
        network = Initialiser(settings, np.random.default_rng(0)).network(3, 1, 0, "none")
        codec = PositionCodec(["a", "b"])
        network.readout.bias[:] = -np.median(
            abacist.load(Model(network, Rounded(5, 2), codec)).engine.outputs(
                np.random.default_rng(0).integers(1, 3, (9, 9))
            )
        )
        began = time.perf_counter()
        program = abacist.decompile(Model(network, Rounded(5, 2), codec), check=False).program
        times, text = [time.perf_counter() - began], str(program)
        times += [
            best(job, 0.5)
            for job in (
                program.__str__,
                lambda t=text: abacist.parse(t),
                lambda p=program: abacist.load(p).accepts("ab" * 50),
            )
        ]
        print(
            f"| {program.size:,} nodes: decompile, print, parse, run | " + " | ".join(map(seconds, times)) + " |",
            flush=True,
        )


def run(options, work):
    if options.deciders:
        deciding(options)
    large_programs()
    for length in (16, 64, 256, 1024):
        print(f"| The circuit of dyck1: {abacist.circuit('dyck1', length).circuit.facts()} |")
