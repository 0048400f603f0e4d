"""A program as a model, in our own format or ready for a stock checkpoint."""

import math
from dataclasses import replace

from abacist.api.compile_options import Options
from abacist.construct.counting import Construction, compile_program
from abacist.construct.emissions import MAX_LENGTH
from abacist.errors import AbacistError, option
from abacist.logic import Program
from abacist.model.hf.guarantee import Exactness
from abacist.model.model import Model
from abacist.sources import Domain
from abacist.sources.models.recogniser import Recogniser, position_codec

TABLE_LENGTH = 1_024
"""The default length for a checkpoint with a table of positions."""


def program_model(program: Program, domain: Domain, name: str, options: Options) -> Recogniser:
    _check_options(program, options)
    is_stock = options.format == "hf"
    is_gpt2 = is_stock and program.uses_positions
    if is_gpt2:
        built = compile_program(program, "float64", options.max_length or TABLE_LENGTH)
    else:
        arithmetic = options.arithmetic or ("float" if is_stock else "rounded")
        built = compile_program(program, arithmetic, options.max_length)

    codec = position_codec(replace(domain, alphabet=program.alphabet), program)
    model = Model(built.network, built.arithmetic, codec, built.directions, built.max_length)
    if not is_stock:
        return Recogniser(model, codec, name, program)
    from abacist.model.hf import stock

    model = stock.one_hidden_layer(model)
    compiled = Recogniser(model, codec, name, program)
    compiled.guarantee = _gpt2_guarantee(built, model) if is_gpt2 else _llama_guarantee(built, stock.MAX_ACTIVATION)
    return compiled


def _check_options(program: Program, options: Options) -> None:
    is_stock = options.format == "hf"
    if options.thinking not in (None, "none"):
        raise AbacistError(f"a program compiles to a model that answers without thinking. Drop {option('thinking')}.")
    options.allow_only("format", "arithmetic", "max_length", "thinking", of="a program")
    if is_stock and options.arithmetic == "rounded":
        choices = f"{option('arithmetic', 'rounded')} or {option('format', 'hf')}"
        raise AbacistError(f"a stock checkpoint computes in floats. Drop {choices}.")
    if is_stock and program.uses_positions and options.arithmetic not in (None, "float", "float64"):
        raise AbacistError(f"GPT-2's norms subtract a mean, which only float64 survives. Drop {option('arithmetic')}.")
    in_floats = is_stock or options.arithmetic not in (None, "rounded")
    if options.max_length is not None and not (in_floats and 1 <= options.max_length <= MAX_LENGTH):
        raise AbacistError(f"{option('max_length')} is for float models, and from 1 to {MAX_LENGTH:,}.")


def _gpt2_guarantee(built: Construction, model: Model) -> Exactness:
    """Each norm leaves errors of a few ulps of the largest activation, which the gain turns into errors in bits.

    With a for the largest emission and n for the length, a bit is off by at most about 8 n a * width * layers ulps.
    A mean multiplies that by a, and must stay within its margin of 1 / n.
    """
    longest = math.isqrt(2**53 // (64 * model.width * max(1, model.layers))) // built.emissions.partial
    length = built.max_length or 0
    if length > longest:
        fix = f"Use {option('max_length', longest)}" if longest else f"Drop {option('format', 'hf')}"
        raise AbacistError(f"GPT-2's norms keep this program exact only up to length {longest:,}. {fix}.")
    return Exactness("gpt2", "float64", length, length)


def _llama_guarantee(built: Construction, max_activation: int) -> Exactness:
    dtype = str(built.arithmetic)
    length = built.max_length or 0
    if built.emissions.partial >= max_activation:
        raise AbacistError(f"this program's constants are too large for Llama's norms. Drop {option('format', 'hf')}.")
    float_types = "float32 or float64" if dtype == "float32" else "float64"
    return Exactness("llama", float_types, min(built.emissions.weighted_length(dtype), length), length)
