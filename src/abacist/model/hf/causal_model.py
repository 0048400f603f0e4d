"""A causal language model of transformers, seen as a body that gives states and a head that gives logits."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from abacist.errors import AbacistError
from abacist.model.hf.branching_cache import BranchingCache
from abacist.model.hf.pretrained import cause, muted, quietly
from abacist.words import Array

_DEFAULT_POSITIONS = 4096
"""For a model that states no limit, such as one with ALiBi. Its attention takes memory for the square of this."""


class CausalModel:
    """The module is run as it is, and never changed."""

    def __init__(self, module: PreTrainedModel, positions: int | None = None) -> None:
        """`positions` is how many tokens it may read. By default that is what its config says."""
        self.module = module
        self.config = module.config.get_text_config()
        self.embedding = module.get_input_embeddings()
        head = module.get_output_embeddings()  # type: ignore[no-untyped-call]
        if head is None:
            raise AbacistError(
                f"a {type(module).__name__} has no language-modelling head. Load it with AutoModelForCausalLM."
            )
        self.head: nn.Linear = head
        self.device: torch.device = module.device
        self.positions = self._checked_positions(positions)
        self.layers: int = self.config.num_hidden_layers
        self.width: int = self.config.hidden_size
        self.input_tokens = int(self.embedding.get_parameter("weight").shape[0])
        # Later versions of transformers have renamed this argument.
        arguments = inspect.signature(module.base_model.forward).parameters
        self._cache_argument = "cache" if "cache" in arguments else "past_key_values"
        try:
            with quietly():
                logits = self._whole_logits(self._trial_tokens())
                self._has_plain_head = self._head_gives(logits)
                is_causal = _close(logits[0, :-1], logits[1, :-1], roundings=10)
        except Exception as error:  # the module may be anyone's
            raise AbacistError(f"transformers cannot run this {type(module).__name__}: {cause(error)}.") from error
        if not is_causal:
            raise AbacistError(f"this {type(module).__name__} is not causal: later tokens change its earlier logits.")
        self.output_tokens = int(logits.shape[-1])

    @cached_property
    def state_width(self) -> int:
        return self.head.in_features if self._has_plain_head else self.output_tokens

    @cached_property
    def body_weights(self) -> int:
        """How many weights each position is multiplied by, before the head."""
        tables = [part for part in self.module.modules() if isinstance(part, nn.Embedding)]
        left_out = {id(part.weight) for part in (*tables, self.head)}
        return sum(weight.numel() for weight in self.module.parameters() if id(weight) not in left_out)

    @cached_property
    def can_cache(self) -> bool:
        """Whether keys and values are all that it remembers. A recurrent layer, for one, needs more."""
        tokens = self._trial_tokens()
        cache = BranchingCache.empty(self.layers)
        try:
            with quietly():
                self.states(tokens[:, :-1], cache)
                last = self.states(tokens[:, -1:], cache.branch())
        except Exception:  # each architecture fails in its own way
            return False
        return _close(last, self.states(tokens)[:, -1:], roundings=1000)

    def tensor(self, ids: Array) -> Tensor:
        return torch.from_numpy(np.array(ids, np.int64)).to(self.device)

    def states(self, inputs: Tensor, cache: BranchingCache | None = None) -> Tensor:
        """The final states, for token ids or input vectors.

        Some models do more to their logits than a linear map. Their states are the logits of the whole vocabulary.
        """
        arguments = {
            "inputs_embeds" if inputs.is_floating_point() else "input_ids": inputs,
            self._cache_argument: cache,
            "use_cache": cache is not None,
            "return_dict": True,
        }
        with self.evaluating():
            if self._has_plain_head:
                states: Tensor = self.module.base_model(**arguments).last_hidden_state
            else:
                states = self.module(**arguments).logits
        return states

    def logits(self, states: Tensor, tokens: Sequence[int] | None = None) -> Tensor:
        """The logits of these tokens, or of all."""
        rows = slice(None) if tokens is None else list(tokens)
        if not self._has_plain_head:
            return states[..., rows]
        with torch.no_grad():
            bias = None if self.head.bias is None else self.head.bias[rows]
            return nn.functional.linear(states, self.head.weight[rows], bias)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Without dropout, gradients or advice. A module that is being trained is put back as it was."""
        training = [part for part in self.module.modules() if part.training]
        for part in training:
            part.training = False
        try:
            with torch.no_grad(), muted("transformers"):
                yield
        finally:
            for part in training:
                part.training = True

    def _checked_positions(self, wanted: int | None) -> int:
        stated = getattr(self.config, "max_position_embeddings", None) or getattr(self.config, "max_seq_len", None)
        rotary = getattr(self.config, "rope_parameters", None) or {}
        if rotary.get("rope_type") == "longrope":
            stated = rotary["original_max_position_embeddings"]
        if stated is None or stated < 0:
            return wanted or _DEFAULT_POSITIONS
        # Past their limit, these two kinds change every position by the length of the longest word in the batch.
        extrapolates = bool(rotary) and rotary.get("rope_type") not in ("longrope", "dynamic")
        if wanted and wanted > stated and rotary and not extrapolates:
            raise AbacistError(
                f"`positions` cannot be {wanted:,}: past {stated:,}, this kind of rotary scaling makes a word's "
                "logits depend on the other words of its batch."
            )
        if wanted and wanted > stated and not rotary:
            raise AbacistError(f"`positions` cannot be {wanted:,}: this model's encoding of them ends at {stated:,}.")
        return wanted or int(stated)

    def _trial_tokens(self) -> Tensor:
        """Two rows that differ in their last token alone."""
        return self.tensor(np.array([[0, 1, 0], [0, 1, 1]])[:, -self.positions :] % self.input_tokens)

    def _whole_logits(self, tokens: Tensor) -> Tensor:
        with self.evaluating():
            logits: Tensor = self.module(input_ids=tokens, use_cache=False, return_dict=True).logits
        return logits

    def _head_gives(self, logits: Tensor) -> bool:
        if type(self.head) is not nn.Linear or self.module.base_model is self.module:
            return False
        with self.evaluating():
            outputs = self.module.base_model(input_ids=self._trial_tokens(), use_cache=False, return_dict=True)
            states = outputs.last_hidden_state
            return states.shape[-1] == self.head.in_features and torch.equal(self.head(states), logits)


def _close(first: Tensor, second: Tensor, roundings: int) -> bool:
    """Whether they differ by no more than this many rounding errors of their largest number."""
    if not first.numel():
        return True
    precision = max(torch.finfo(first.dtype).eps, torch.finfo(torch.float32).eps)  # some layers always use float32
    tolerance = roundings * precision * float(second.abs().nan_to_num().max())
    return torch.allclose(first, second, rtol=0, atol=tolerance, equal_nan=True)


def as_numbers(tensor: Tensor) -> Array:
    """On the CPU, and in float32 at least, since NumPy has no bfloat16."""
    return tensor.to("cpu", torch.promote_types(tensor.dtype, torch.float32)).numpy()
