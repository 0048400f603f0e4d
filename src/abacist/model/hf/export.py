"""Save a model as a stock Hugging Face checkpoint."""

from dataclasses import asdict
from pathlib import Path

from abacist.model.hf import gpt2, llama
from abacist.model.hf.guarantee import Guarantee
from abacist.model.model import Model
from abacist.words import Alphabet


def export(model: Model, alphabet: Alphabet, folder: Path, guarantee: Guarantee) -> None:
    """Write a model whose one output is positive to accept, in the architecture that the guarantee names."""
    architecture = gpt2 if guarantee.architecture == "gpt2" else llama
    architecture.export(model, alphabet, folder, asdict(guarantee))
