"""Reading and editing the residual stream of a module of transformers, and reading its attention."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from abacist.errors import AbacistError
from abacist.model.hf.causal_model import CausalModel, as_numbers
from abacist.model.hf.pretrained import quietly
from abacist.words import Array

Visitor = Callable[[int, Tensor], Tensor]
"""From a layer's number and the stream after it, to the stream to go on with. Layer 0 is the embedding."""


def streams(model: CausalModel, tokens: Array) -> Array:
    """Of shape (layers + 1, words, positions, width). The last is taken before the final norm."""
    seen: list[Tensor] = []

    def keep(layer: int, stream: Tensor) -> Tensor:
        seen.append(stream.to("cpu", copy=True))
        return stream

    with _visiting(model, keep):
        model.states(model.tensor(tokens))
    return as_numbers(torch.stack(seen))


@contextmanager
def adding(model: CausalModel, layer: int, change: Array) -> Iterator[None]:
    """Adds `change`, of shape (words, positions, width), to the stream after `layer` in the next forward pass."""
    if not 0 <= layer <= model.layers:
        raise AbacistError(f"there is no layer {layer}: the model has layers 0 to {model.layers}.")
    pending = [torch.from_numpy(change)]

    def add(number: int, stream: Tensor) -> Tensor:
        return stream + pending.pop().to(stream) if number == layer and pending else stream

    with _visiting(model, add):
        yield


def attention(model: CausalModel, tokens: Array) -> list[Array]:
    """For each layer, (heads, positions, positions) for one row of tokens. Only eager attention shows its weights."""
    module = model.module
    implementation = str(module.config._attn_implementation)
    with quietly(), model.evaluating():
        module.set_attn_implementation("eager")
        try:
            outputs = module.base_model(input_ids=model.tensor(tokens[None]), output_attentions=True, use_cache=False)
        finally:
            module.set_attn_implementation(implementation)
    return [as_numbers(weights[0]) for weights in getattr(outputs, "attentions", None) or ()]


@contextmanager
def _visiting(model: CausalModel, visit: Visitor) -> Iterator[None]:
    blocks = _blocks(model)

    def before_first(block: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return (visit(0, inputs[0]), *inputs[1:])

    def after(block: nn.Module, inputs: object, output: Tensor | tuple[Tensor, ...]) -> Tensor | tuple[Tensor, ...]:
        layer = blocks.index(block) + 1
        return visit(layer, output) if isinstance(output, Tensor) else (visit(layer, output[0]), *output[1:])

    hooks = [blocks[0].register_forward_pre_hook(before_first)]
    hooks += [block.register_forward_hook(after) for block in blocks]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()


def _blocks(model: CausalModel) -> list[nn.Module]:
    """Architectures name their list of layers differently, so it is found by its length."""
    for part in model.module.modules():
        if isinstance(part, nn.ModuleList) and len(set(part)) == model.layers > 0:
            return list(part)
    raise AbacistError(f"this {type(model.module).__name__} has no list of layers whose outputs could be read.")
