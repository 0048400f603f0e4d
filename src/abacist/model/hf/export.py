"""Save a model as a stock Hugging Face checkpoint."""

from dataclasses import asdict
from pathlib import Path

from abacist.model.hf import architectures, gpt2, llama
from abacist.model.hf.guarantee import Exactness, Guarantee
from abacist.model.hf.stock_folder import write_checkpoint
from abacist.model.hf.vocabulary import vocabulary_of
from abacist.model.model import Model
from abacist.words import Alphabet

_EXACT_CONVERTERS = {"llama": llama.convert, "gpt2": gpt2.convert}


def export(model: Model, alphabet: Alphabet, folder: Path, guarantee: Guarantee) -> None:
    """Write a model in the architecture that the guarantee names."""
    vocabulary = vocabulary_of(model, alphabet)
    if isinstance(guarantee, Exactness):
        positions = guarantee.exact_length_fused_attention + 1  # BOS takes one
        conversion = _EXACT_CONVERTERS[guarantee.architecture](model, positions)
        promise = {"abacist_guarantee": asdict(guarantee)}
    else:
        conversion = architectures.convert(model, vocabulary)
        promise = {"abacist_fidelity": asdict(guarantee)}
    write_checkpoint(conversion, model, alphabet, vocabulary, folder, promise)
