"""The files of a stock checkpoint, whatever its architecture."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from abacist import files
from abacist.errors import AbacistError
from abacist.model.folder import WEIGHTS, pack
from abacist.model.hf.conversion import Conversion
from abacist.model.hf.guarantee import Guarantee
from abacist.model.hf.tokenizer import build_tokenizer
from abacist.model.hf.vocabulary import ACCEPT, BOS, OTHER, PAD, REJECT, model_tokens
from abacist.model.model import Model
from abacist.words import Alphabet

Converter = Callable[[Model, int], Conversion]
"""Takes a model, and the most tokens that the checkpoint is to read."""


def write_checkpoint(convert: Converter, model: Model, alphabet: Alphabet, folder: Path, guarantee: Guarantee) -> None:
    """Everything is checked and converted before the first file is written."""
    if (outputs := model.network.readout.bias.size) != 1:
        raise AbacistError(f"an export answers {ACCEPT} or {REJECT} from one output, and this model has {outputs:,}.")
    tokenizer = build_tokenizer(alphabet)
    positions = guarantee.exact_length_fused_attention + 1  # BOS takes one
    conversion = convert(model, positions)

    dtype = str(model.arithmetic)
    tokens = model_tokens(alphabet)
    token_ids = {
        "bos_token_id": tokens.index(BOS),
        "eos_token_id": [tokens.index(ACCEPT), tokens.index(REJECT)],
        "pad_token_id": tokens.index(PAD),
    }
    config = {
        **conversion.config,
        "abacist_guarantee": asdict(guarantee),
        "abacist_codec": asdict(model.codec) if model.codec else None,
        "abacist_outputs": [tokens.index(ACCEPT), tokens.index(REJECT)],
        "dtype": dtype,
        "vocab_size": len(tokens),
        "tie_word_embeddings": False,
        **token_ids,
    }
    tensors = {name: tensor.astype(dtype, copy=False) for name, tensor in conversion.tensors.items()}
    contents = {
        WEIGHTS: pack(tensors, {"format": "pt"}),
        "tokenizer.json": tokenizer.to_str(pretty=True).encode(),
        "tokenizer_config.json": files.to_json(_tokenizer_config(positions)),
        "generation_config.json": files.to_json({**token_ids, "do_sample": False}),
        "directions.json": files.to_json(conversion.directions),
    }
    files.write_folder(folder, config, contents)


def _tokenizer_config(positions: int) -> dict[str, object]:
    """Neither answer is a special token, because pipelines drop those from the text that they return."""
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": BOS,
        "eos_token": PAD,
        "pad_token": PAD,
        "unk_token": OTHER,
        "model_max_length": positions,
        "model_input_names": ["input_ids", "attention_mask"],
        "split_special_tokens": True,
    }
