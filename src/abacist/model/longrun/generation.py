"""Token thought that goes on until a stop token."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from abacist.model.engine import LONG, Engine
from abacist.model.forward import Reader
from abacist.model.longrun.support import Unsuited, supports
from abacist.model.thinking import think
from abacist.words import Array

PLAIN_CHUNK_TOKENS = 500
"""How many tokens the plain loop makes at a time. A run no longer than this ends before the decoder would load."""
COMPILED_CHUNK_TOKENS = 1 << 18
"""How many tokens the decoder makes at a time."""


@dataclass(frozen=True)
class _Stage:
    """One way to continue a sequence, and the number of generated tokens at which the next stage takes over."""

    continue_sequence: Callable[[Engine, Array, int, int], Iterator[Array]]
    until: int


def generate(engine: Engine, prompt: Array, stop: int, limit: int) -> Iterator[Array]:
    """The tokens that follow one prompt, in chunks: up to the token `stop`, and at most `limit` of them."""
    token_type = np.min_scalar_type(len(engine.model.network.embedding))
    history = [prompt]
    made = 0
    for stage in _stages(engine, len(prompt), limit):
        if made >= stage.until:
            continue
        with suppress(Unsuited):
            for chunk in stage.continue_sequence(engine, np.concatenate(history), stop, stage.until - made):
                history.append(chunk.astype(token_type))
                made += len(chunk)
                yield history[-1]
                if chunk[-1] == stop:
                    return


def _stages(engine: Engine, prompt_length: int, limit: int) -> list[_Stage]:
    stages = []
    if supports(engine.model):
        if prompt_length < LONG:
            stages.append(_Stage(_continue_plainly, until=min(limit, PLAIN_CHUNK_TOKENS)))
        stages.append(_Stage(_continue_compiled, until=limit))
    # After the decoder, this stage has tokens left to make only if the decoder gave up.
    stages.append(_Stage(_continue_plainly, until=limit))
    return stages


def plain(engine: Engine, prompts: Array, stop: int, limit: int) -> Iterator[Array]:
    """The engine's thinking loop on a batch. Chunks have shape (words, tokens); what follows a stop means nothing."""
    chunk: list[Array] = []
    stopped = np.zeros(len(prompts), bool)
    remaining = limit

    def on_thought(scores: Array) -> bool:
        """Record each word's next token. True ends the chunk."""
        if len(chunk) == min(remaining, PLAIN_CHUNK_TOKENS):
            return True
        tokens = engine.finite(engine.ops.rank(scores))[:, 0].argmax(axis=1)
        chunk.append(tokens)
        stopped[tokens == stop] = True
        return bool(stopped.all())

    reader = Reader(engine.ops, engine.model.network)
    state = reader.read(prompts, skip=prompts.shape[1] - 1)
    while remaining > 0 and not stopped.all():
        chunk.clear()
        with np.errstate(over="ignore", invalid="ignore"):
            state = think(reader, state, on_thought)
        remaining -= len(chunk)
        yield np.stack(chunk, axis=1)


def _continue_plainly(engine: Engine, known: Array, stop: int, limit: int) -> Iterator[Array]:
    return (chunk[0] for chunk in plain(engine, known[None], stop, limit))


def _continue_compiled(engine: Engine, known: Array, stop: int, limit: int) -> Iterator[Array]:
    from abacist.model.longrun import decoder  # it loads numba

    running = decoder.Decoder(engine.model.network)
    earlier, last = known[:-1], int(known[-1])
    for start in range(0, len(earlier), LONG):  # in pieces, since the outputs of these tokens are not needed
        running.read(earlier[start : start + LONG])
    for made in range(0, limit, COMPILED_CHUNK_TOKENS):
        chunk = running.write(last, min(COMPILED_CHUNK_TOKENS, limit - made), stop)
        yield chunk
        last = int(chunk[-1])
