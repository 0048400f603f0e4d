"""Save a model as a stock Hugging Face checkpoint."""

from pathlib import Path

from abacist.model.hf import gpt2, llama
from abacist.model.hf.guarantee import Architecture, Guarantee
from abacist.model.hf.stock_folder import Converter, write_checkpoint
from abacist.model.model import Model
from abacist.words import Alphabet

_CONVERTERS: dict[Architecture, Converter] = {"llama": llama.convert, "gpt2": gpt2.convert}


def export(model: Model, alphabet: Alphabet, folder: Path, guarantee: Guarantee) -> None:
    """Write a model whose one output is positive to accept, in the architecture that the guarantee names."""
    write_checkpoint(_CONVERTERS[guarantee.architecture], model, alphabet, folder, guarantee)
