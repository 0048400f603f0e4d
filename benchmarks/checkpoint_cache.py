"""How fast words grow on a checkpoint's shared cache, against a batched loop of transformers without one.

Both sides hold 400 words, and at each step choose 400 of them to go on by a symbol, up to length 150. The loop reads
each word again from its start. The models are random, and times are CPU seconds.

    python benchmarks/checkpoint_cache.py
"""

import time

import numpy as np
import torch
import transformers

import abacist

WORDS = 400
LENGTH = 150
TIMED_STEPS = 8
MODELS = [("gpt2", 2, 16), ("gpt2", 1, 64), ("gpt2", 1, 256), ("llama", 2, 64), ("gpt_neox", 2, 64)]


def random_module(architecture, layers, width):
    sizes = {"num_hidden_layers": layers, "hidden_size": width, "intermediate_size": 4 * width}
    no_special_tokens = dict.fromkeys(("bos_token_id", "eos_token_id"))
    config = transformers.AutoConfig.for_model(
        architecture, num_attention_heads=2, vocab_size=4, **sizes, **no_special_tokens
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def cached_rate(module, rng):
    """Over the last steps before LENGTH, where the cache is largest."""
    source = abacist.load(abacist.Card(module, symbols={"a": 0, "b": 1}, before=[2], answer="next", end=3))
    prefixes = source.empty_prefix()
    for _ in range(LENGTH - TIMED_STEPS):
        prefixes = prefixes.extend(np.zeros(1, int), rng.integers(1, 3, 1))
    start = time.process_time()
    for step in range(TIMED_STEPS):
        prefixes = prefixes.extend(rng.integers(WORDS if step else 1, size=WORDS), rng.integers(1, 3, WORDS))
        prefixes.scores()
    return WORDS * TIMED_STEPS / (time.process_time() - start)


def uncached_rate(module, rng):
    tokens = torch.from_numpy(rng.integers(2, size=(WORDS, LENGTH + 1)))
    start = time.process_time()
    with torch.no_grad():
        for batch in tokens.split(50):  # quicker than all at once
            module(batch, use_cache=False, logits_to_keep=1)
    return WORDS / (time.process_time() - start)


def main():
    rng = np.random.default_rng(0)
    print("model     layers  width  new positions a second: cached  uncached  ratio")
    for architecture, layers, width in MODELS:
        module = random_module(architecture, layers, width)
        cached = max(cached_rate(module, rng) for _ in range(2))
        uncached = max(uncached_rate(module, rng) for _ in range(2))
        print(f"{architecture:<9} {layers:>6} {width:>6} {cached:>31,.0f} {uncached:>9,.0f} {cached / uncached:>6.0f}")


if __name__ == "__main__":
    main()
