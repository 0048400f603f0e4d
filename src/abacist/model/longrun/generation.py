"""Token thought that goes on until a stop token."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from abacist.model.engine import LONG, Engine
from abacist.model.forward import Reader
from abacist.model.longrun import decoder
from abacist.model.thinking import think
from abacist.words import Array

PLAIN, CHUNK = 500, 1 << 18
"""How many tokens the plain loop makes at a time, and how many the compiled one."""


def generate(engine: Engine, prompt: Array, stop: int, limit: int) -> Iterator[Array]:
    """Up to `limit` tokens, in chunks. A short run ends before the compiled decoder would have loaded."""
    history, made = [prompt], 0
    stages = [(_one_plain, limit)]
    if decoder.suits(engine.model):  # the last stage is reached only if the decoder gives up
        stages = [(_one_plain, min(limit, PLAIN * (len(prompt) < LONG))), (_compiled, limit), *stages]
    for stage, budget in stages:
        with suppress(decoder.Unsuited):
            for chunk in stage(engine, np.concatenate(history), stop, budget - made) if made < budget else ():
                history.append(chunk.astype(np.min_scalar_type(len(engine.model.network.embedding))))
                made += len(chunk)
                yield history[-1]
                if chunk[-1] == stop:
                    return


def plain(engine: Engine, prompts: Array, stop: int, limit: int) -> Iterator[Array]:
    """The engine's thinking loop on a batch. Chunks have shape (words, tokens); what follows a stop means nothing."""
    reader, written, stopped = Reader(engine.ops, engine.model.network), list[Array](), np.zeros(len(prompts), bool)

    def note(thought: Array) -> bool:
        if len(written) == min(limit, PLAIN):
            return True
        written.append(engine.finite(engine.ops.rank(thought))[:, 0].argmax(axis=1))
        stopped[written[-1] == stop] = True
        return bool(stopped.all())

    state = reader.read(prompts, skip=prompts.shape[1] - 1)
    while limit > 0 and not stopped.all():
        written.clear()
        with np.errstate(over="ignore", invalid="ignore"):
            state = think(reader, state, note)
        limit -= len(written)
        yield np.stack(written, axis=1)


def _one_plain(engine: Engine, known: Array, stop: int, limit: int) -> Iterator[Array]:
    return (chunk[0] for chunk in plain(engine, known[None], stop, limit))


def _compiled(engine: Engine, known: Array, stop: int, limit: int) -> Iterator[Array]:
    running, last = decoder.Decoder(engine.model.network), int(known[-1])
    for start in range(0, len(known) - 1, LONG):
        running.read(known[:-1][start : start + LONG])
    for made in range(0, limit, CHUNK):
        yield (chunk := running.write(last, min(CHUNK, limit - made), stop))
        last = int(chunk[-1])
