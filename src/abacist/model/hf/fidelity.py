"""How far a checkpoint's logits are from the engine's, when transformers loads and runs it as a user would."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from abacist.model.engine import Engine
from abacist.model.hf.export import export
from abacist.model.hf.guarantee import Fidelity
from abacist.model.hf.vocabulary import vocabulary_of
from abacist.model.model import Floating, Model
from abacist.words import Alphabet, Array

TOLERANCE = 1e-4
ROUNDING_FACTOR = 32
"""Two runs in float32 round differently. This many times the error of one leaves room for bad luck in the other."""


@dataclass(frozen=True)
class Errors:
    """Each is the largest over all words, positions and outputs."""

    from_engine: float
    """Between the checkpoint's logits and the engine's, in the model's own float type."""
    from_float64: float
    """Between the checkpoint's and the engine's in float64."""
    rounding: float
    """Between the engine's in float32 and in float64."""
    largest_logit: float

    @property
    def only_rounding(self) -> bool:
        """Whether float32 explains them. Even a float64 checkpoint takes its angles and slopes in float32."""
        return self.from_float64 <= TOLERANCE * max(1, self.largest_logit) + ROUNDING_FACTOR * self.rounding


def measure(
    model: Model, saved_as: Floating, alphabet: Alphabet, fidelity: Fidelity, batches: Sequence[Array]
) -> Errors:
    """Export the model to a temporary folder, and compare on batches of tokens of shape (words, positions)."""
    outputs = vocabulary_of(model, alphabet).outputs[: model.network.readout.bias.size]
    engine32 = Engine(replace(model, arithmetic=Floating("float32")))
    engine64 = Engine(replace(model, arithmetic=Floating("float64")))
    by_batch = []
    with tempfile.TemporaryDirectory(prefix="abacist-") as folder:
        export(replace(model, arithmetic=saved_as), alphabet, Path(folder), fidelity)
        for batch, logits in zip(batches, _stock_logits(Path(folder), batches), strict=True):
            stock = logits[..., outputs]
            single = engine32.outputs(batch)
            double = engine64.outputs(batch)
            own = double if model.arithmetic == Floating("float64") else single
            errors = Errors(_largest(stock - own), _largest(stock - double), _largest(single - double), _largest(own))
            by_batch.append(astuple(errors))
    return Errors(*np.max(by_batch, axis=0).tolist())


def _stock_logits(folder: Path, batches: Sequence[Array]) -> Iterator[Array]:
    import torch
    from transformers import AutoModelForCausalLM

    with _no_progress_bars():
        checkpoint = AutoModelForCausalLM.from_pretrained(folder, dtype="auto")
    for batch in batches:
        tokens = torch.as_tensor(batch, dtype=torch.long)
        with torch.inference_mode():
            run = checkpoint(tokens, attention_mask=torch.ones_like(tokens), use_cache=False)
        yield run.logits.numpy()


def _largest(values: Array) -> float:
    return float(np.abs(values).max())


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
