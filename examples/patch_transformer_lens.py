"""Erase the direction that records a bracket closing too early, and the model accepts ())(."""

import json
from pathlib import Path

from transformer_lens.model_bridge import TransformerBridge

import abacist

abacist.compile("dyck1", "out/dyck1-hf", format="hf")
underflow = json.loads(Path("out/dyck1-hf/directions.json").read_text()).index("underflow")
model = TransformerBridge.boot_transformers("out/dyck1-hf")


def erase(stream, hook):
    stream[..., underflow] = 0
    return stream


tokens = model.to_tokens("())(")
before, after = model(tokens), model.run_with_hooks(tokens, fwd_hooks=[("blocks.2.hook_in", erase)])
assert [model.tokenizer.decode(logits[0, -1].argmax()) for logits in (before, after)] == ["<reject>", "<accept>"]
