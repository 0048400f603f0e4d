"""Erase the direction that records a bracket closing too early, and the model accepts ())(."""

import json
from pathlib import Path

from nnsight import TransformersModel

import abacist

abacist.compile("dyck1", "out/dyck1-hf", format="hf")
underflow = json.loads(Path("out/dyck1-hf/directions.json").read_text()).index("underflow")
model = TransformersModel("out/dyck1-hf", task="text-generation", dispatch=True)

with model.trace("())("):
    before = model.lm_head.output[0, -1].argmax().save()
with model.trace("())("):
    model.model.layers[2].input[..., underflow] = 0
    after = model.lm_head.output[0, -1].argmax().save()
assert [model.tokenizer.decode(token) for token in (before, after)] == ["<reject>", "<accept>"]
