"""The files of a stock checkpoint, whatever its architecture."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from abacist import files
from abacist.model.folder import WEIGHTS, pack
from abacist.model.hf.conversion import Conversion
from abacist.model.hf.tokenizer import build_tokenizer
from abacist.model.hf.vocabulary import BOS, OTHER, PAD, Vocabulary
from abacist.model.model import Model
from abacist.words import Alphabet


def write_checkpoint(
    conversion: Conversion,
    model: Model,
    alphabet: Alphabet,
    vocabulary: Vocabulary,
    folder: Path,
    promise: Mapping[str, object],
) -> None:
    """`promise` goes into config.json. Everything is checked before the first file is written."""
    dtype = str(model.arithmetic)
    config = {
        **conversion.config,
        **promise,
        "abacist_codec": asdict(model.codec) if model.codec else None,
        "abacist_outputs": vocabulary.outputs,
        "trained": model.trained,
        "dtype": dtype,
        "vocab_size": len(vocabulary.tokens),
        "tie_word_embeddings": False,
        **_special_ids(vocabulary),
    }
    tensors = {name: tensor.astype(dtype, copy=False) for name, tensor in conversion.tensors.items()}
    contents = {
        WEIGHTS: pack(tensors, {"format": "pt"}),
        "generation_config.json": files.to_json(_generation_config(vocabulary)),
    }
    if vocabulary.template:
        contents["tokenizer.json"] = build_tokenizer(alphabet, vocabulary).to_str(pretty=True).encode()
        contents["tokenizer_config.json"] = files.to_json(_tokenizer_config(vocabulary, conversion.positions))
    if conversion.directions:
        contents["directions.json"] = files.to_json(conversion.directions)
    files.write_folder(folder, config, contents)


def _special_ids(vocabulary: Vocabulary) -> dict[str, object]:
    return {
        "bos_token_id": vocabulary.id_of(BOS),
        "eos_token_id": vocabulary.stops or None,
        "pad_token_id": vocabulary.id_of(PAD),
    }


def _generation_config(vocabulary: Vocabulary) -> dict[str, object]:
    config = {**_special_ids(vocabulary), "do_sample": False}
    if vocabulary.answer_length:
        config["max_new_tokens"] = vocabulary.answer_length
    return config


def _tokenizer_config(vocabulary: Vocabulary, positions: int) -> dict[str, object]:
    """No answer is a special token, because pipelines drop those from the text that they return."""
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": BOS if BOS in vocabulary.tokens else None,
        "eos_token": PAD,
        "pad_token": PAD,
        "unk_token": OTHER,
        "model_max_length": positions,
        "model_input_names": ["input_ids", "attention_mask"],
        "split_special_tokens": True,
    }
