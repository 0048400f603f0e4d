"""Train a model, export it, and read its attention in TransformerLens, where its logits are Abacist's own."""

import json
import tempfile
from pathlib import Path

import numpy as np
from transformer_lens.model_bridge import TransformerBridge
from transformers import AutoTokenizer

import abacist

WORD = "(()())"

with tempfile.TemporaryDirectory() as folder:
    abacist.train("language", f"{folder}/sweep", {"model.layers": 2, "train.steps": 100}, jobs=1)
    trained = abacist.load(f"{folder}/sweep/runs/001-seed=0/model")
    export = Path(folder, "export")
    abacist.compile(trained, export, format="hf")
    model = TransformerBridge.boot_transformers(str(export))
    tokens = AutoTokenizer.from_pretrained(export)(WORD, return_tensors="pt").input_ids
    accept, _ = json.loads((export / "config.json").read_text())["abacist_outputs"]

logits, cache = model.run_with_cache(tokens)
own = trained.inspect(WORD, attention=True)
np.testing.assert_allclose(logits[0, :, accept].detach().cpu(), own.outputs[:, 0], atol=1e-4)
np.testing.assert_allclose(cache["blocks.1.attn.hook_pattern"][0].cpu(), own.attention[1], atol=1e-4)
