"""Train a model of each family of presets, export it, and print how far transformers' logits are from the engine's."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM
from transformers.utils import logging

import abacist
from abacist.model.engine import Engine

WORDS = 16
LENGTHS = (16, 256, 1_000)
NO_THOUGHTS = {"thinking.mode": "none", "seed": 0}
ENCODED = {"model.layers": 2, "model.norm": "rms", "train.steps": 300, "test.words": 50}
RUNS = {
    "depth": ("depth", {"task.blocks": 5, "model.layers": 3}),
    "language": ("language", {"model.layers": 2}),
    "life-quick": ("life-quick", NO_THOUGHTS),
    "parity": ("parity", {**NO_THOUGHTS, "task.length": 8}),
    "pointers": ("pointers", {**NO_THOUGHTS, "task.instances": 2}),
    "language, learned": ("language", {**ENCODED, "model.positions": "learned"}),
    "language, sinusoidal": ("language", {**ENCODED, "model.positions": "sinusoidal"}),
    "language, rotary": ("language", {**ENCODED, "model.positions": "rotary"}),
    "language, ALiBi": ("language", {**ENCODED, "model.positions": "alibi"}),
}


def random_prompts(source, length):
    """Each word has symbol frequencies of its own."""
    rng = np.random.default_rng(length)
    symbols = source.domain.alphabet.symbols
    frequencies = rng.dirichlet(np.ones(len(symbols)), WORDS)
    return np.array([source.prompt(rng.choice(symbols, length, p=row).tolist()) for row in frequencies])


def report(name, trained, folder):
    exported = abacist.compile(trained, folder, format="hf")
    checkpoint = AutoModelForCausalLM.from_pretrained(folder)
    domain = exported.domain
    longest = domain.max_length or max(LENGTHS)
    lengths = [longest] if domain.has_one_length else sorted({min(length, longest) for length in LENGTHS})
    for length in lengths:
        tokens = random_prompts(trained, length)
        own = trained.engine.outputs(tokens)
        in_saved_type = Engine(exported.model).outputs(tokens)
        with torch.no_grad():
            stock = checkpoint(torch.tensor(tokens.tolist())).logits[
                ..., checkpoint.config.abacist_outputs[: own.shape[2]]
            ]
        errors = [np.abs(stock.numpy() - reference).max() for reference in (own, in_saved_type)]
        print(
            f"{name:22}{checkpoint.config.model_type:10}{exported.model.arithmetic}  length {length:5,}  "
            f"from the engine {errors[0]:.1e}, from the engine in the saved type {errors[1]:.1e}"
        )


def main():
    logging.disable_progress_bar()
    for name, (preset, overrides) in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            abacist.train(preset, Path(folder, "sweep"), overrides, jobs=1, progress=False)
            (model,) = Path(folder).glob("sweep/runs/*/model")
            report(name, abacist.load(model), Path(folder, "export"))


if __name__ == "__main__":
    main()
