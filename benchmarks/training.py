"""Times training and rollouts beside their baselines. It takes about ten minutes, and wants a quiet machine."""

import json
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from timing import ABACIST, best, call, peak_megabytes, row

import abacist
from abacist.training.sweep.workers import ENVIRONMENT

SCHEDULES = range(600, 3000, 100)


def train(preset, folder, values, *options):
    sets = [f"--set={key}={value}" for key, value in values.items()]
    began = time.perf_counter()
    rows = call(ABACIST, "train", preset, "-o", folder, "--json", *sets, *options).splitlines()
    return time.perf_counter() - began, json.loads(rows[0])


def life(scratch):
    """Each side gets longer schedules until one reaches 99%, and only that run is counted."""
    for steps in SCHEDULES:
        whole, ours = train("life-quick", scratch / f"life{steps}", {"train.steps": steps})
        if ours["accuracy"] >= 0.99:
            break
    for their_steps in SCHEDULES:
        began = time.perf_counter()
        theirs, accuracy = map(
            float, call(sys.executable, Path(__file__).with_name("muon_recipe.py"), their_steps).split()
        )
        if accuracy >= 0.99:
            break
    baseline = f"Muon recipe, {their_steps} steps, {accuracy:.1%}"
    row(f"Life, n = 6: {steps} steps, {ours['accuracy']:.1%}", ours["seconds"], baseline, theirs, 2)
    row("The same, whole command", whole, "The same, whole command", time.perf_counter() - began, 2)
    return abacist.load(scratch / f"life{steps}" / ours["model"])


@torch.inference_mode()
def rollouts(solver):
    """The baselines run a stock GPT-2 of the same size, with the same thought channel around it."""
    network, channel = solver.model.network, solver.model.network.thinking.channel
    sizes = {"n_embd": solver.model.width, "n_inner": network.blocks[0].feedforward[0].bias.size}
    config = transformers.GPT2Config(
        vocab_size=len(network.embedding),
        n_layer=1,
        n_head=2,
        activation_function="relu",
        bos_token_id=0,
        eos_token_id=0,
        **sizes,
    )
    stock = transformers.GPT2Model(config).eval()
    maps = [torch.nn.Linear(*m.weight.shape[::-1]) for m in channel.encoder + channel.decoder + channel.bottleneck]
    think = torch.nn.Sequential(maps[0], torch.nn.ReLU(), *maps[1:3], torch.nn.Tanh(), *maps[3:])

    def cached(tokens, size):
        for batch in tokens.split(size):
            out = stock(batch, use_cache=True)
            for _ in range(solver.steps):
                out = stock(inputs_embeds=think(out.last_hidden_state[:, -1:]), past_key_values=out.past_key_values)

    def single(tokens):
        for prompt in tokens:
            x = stock.wte(prompt[None])
            for _ in range(solver.steps + 1):
                x = torch.cat((x, think(stock(inputs_embeds=x, use_cache=False).last_hidden_state[:, -1:])), 1)

    for count in (200, 2_000):
        rows = np.random.default_rng(count).integers(2, size=(count, 36))
        words, tokens = ["".join(map(str, r)) for r in rows], torch.from_numpy(solver.codec.tokens(rows))
        ours = best(lambda words=words: solver.results(words))
        batched = min(best(lambda t=tokens, s=size: cached(t, s), 1) for size in (64, 256, 1024))
        row(f"{count:,} rollouts", ours, "one at a time, uncached", best(lambda t=tokens: single(t)), 10)
        row("", ours, "transformers, batched and cached", batched, 2)


def scaling(scratch):
    values = {"seed": 0, "thinking.bottleneck": "9,18,27,36"}
    two, one = (train("life-6", scratch / f"jobs{jobs}", values, "--jobs", jobs)[0] for jobs in (2, 1))
    row("A Life grid of 4 runs on 2 cores", two, "on one core", one, 1.7)


def depth(scratch, checkout):
    """The authors' script runs as it is, on its own files, with one test set."""
    sets = {"L4": {"train_set": "200_to_250", "test_sets": ["200_to_250"]}}
    config = {"train_test_sets": sets, "dims": [256], "lrs": [1e-4], "layers": 2, "epochs": 25}
    (scratch / "c.json").write_text(
        json.dumps(config | {"input_path": f"{checkout}/data", "output_path": str(scratch)})
    )
    began = time.perf_counter()
    with (scratch / "log").open("w+") as log:
        call(sys.executable, checkout / "train.py", "--config", scratch / "c.json", stderr=log)
        theirs = time.perf_counter() - began
    minutes, seconds = re.search(r"1600/1600 \[(\d+):(\d+)", (scratch / "log").read_text()).groups()
    cell = {"task.blocks": 4, "model.layers": 2}
    quick = {"train.steps": 150, "task.bins": "201-250", "task.validation": "201-250", "test.words": 400}
    whole, ours = train("depth", scratch / "quick", cell | quick)
    row(f"L_4, 2 layers, 150 steps: {ours['accuracy']:.1%}, whole command", whole, "the authors' script", theirs, 30)
    whole, ours = train("depth", scratch / "preset", cell)
    row(f"The preset's 800 steps and five bins: {ours['accuracy']:.1%}", whole, "the authors' script", theirs)
    size = {"model.width": 256, "train.rate": 1e-4, "train.steps": 400, "test.words": 1}
    ours = train("depth-paper", scratch / "paper", cell | size)[1]
    row(
        "A training word at their size",
        ours["seconds"] / 400,
        "the authors' script",
        (60 * int(minutes) + int(seconds)) / 1600,
        2,
    )
    result = json.loads(next(scratch.glob("preset/runs/*/result.json")).read_text())
    row("Sampling in the preset", result["sampling_seconds"], "its training", result["metrics"]["seconds"], 10)


def run(options, scratch):
    os.environ.update(ENVIRONMENT, OMP_NUM_THREADS="1")  # the baselines get our allocator settings too
    torch.set_num_threads(1)
    rollouts(life(scratch))
    scaling(scratch)
    if options.depth:
        depth(scratch, options.depth)
    for preset in ("life-6", "life-10"):
        sets = "--set", "seed=0", "thinking.bottleneck=64", "train.steps=50"
        print(
            f"| {preset}: {peak_megabytes(ABACIST, 'train', preset, '-o', scratch / preset, *sets):,.0f} MB at most |"
        )
