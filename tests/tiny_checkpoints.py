"""Tiny random models of transformers, tokenizers for them, and their plain forward pass as the reference."""

from functools import cache

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 12}
ROTARY = {"intermediate_size": 24, "max_position_embeddings": 40}
GROUPED = {**ROTARY, "num_key_value_heads": 1, "head_dim": 8}
SETTINGS = {
    "gpt2": {"n_positions": 40},
    "llama": GROUPED,
    "qwen3": GROUPED,
    "gpt_neox": ROTARY,
    "gemma2": {**GROUPED, "sliding_window": 4, "final_logit_softcapping": 2.0},
    "bloom": {},
}


def new_module(architecture="gpt2", seed=0, **settings):
    torch.manual_seed(seed)
    no_special_tokens = dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"))
    settings = {**SIZES, **no_special_tokens, "initializer_range": 0.5, **SETTINGS.get(architecture, {}), **settings}
    config = transformers.AutoConfig.for_model(architecture, tie_word_embeddings=False, **settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


tiny_module = cache(new_module)


def plain_logits(module, tokens):
    with torch.no_grad():
        return module(torch.tensor([list(tokens)])).logits[0].numpy()


def random_words(count, longest, seed=0, symbols="ab"):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list(symbols), length)) for length in rng.integers(0, longest + 1, count)]


def bpe_tokenizer(merges=(), template="<s> $A"):
    """Over a, b, y, n, a colon and a space."""
    tokens = ["a", "b", "<s>", "<unk>", "y", "n", ":", " ", *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({token: id for id, token in enumerate(tokens)}, list(merges), unk_token="<unk>"))
    tokenizer.decoder = decoders.Fuse()
    tokenizer.post_processor = processors.TemplateProcessing(single=template, special_tokens=[("<s>", 2)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", unk_token="<unk>")


def word_tokenizer(tokens):
    tokenizer = Tokenizer(models.WordLevel({token: id for id, token in enumerate([*tokens, "<unk>"])}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="<unk>")
