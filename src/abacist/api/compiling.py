"""Build weights, check them against their source, and only then save them."""

import math
from os import PathLike
from pathlib import Path
from typing import Any

from abacist.api.programs import program_of
from abacist.api.thinkers import Budget, build_thinker
from abacist.construct.counting import MAX_LENGTH, Construction, compile_program
from abacist.errors import AbacistError
from abacist.model.model import Floating, Model
from abacist.sources import ProgramSource, Recogniser, Solver, Source, SourceLike, Transformer, load
from abacist.sources.machine_source import Generator, MachineSource
from abacist.sources.regular_source import Regular
from abacist.sources.task_source import TaskSource
from abacist.verification.compare import Comparison, compare
from abacist.verification.tapes import SHORT_STEPS

FORMATS = ("abacist", "hf")
TABLE_LENGTH = 1_024
"""The default length for a checkpoint with a table of positions."""


class Compiled(Transformer):
    """A model fresh from the compiler. It is a source like any other."""

    check: Comparison | None = None
    """How it compared with its source."""
    folder: Path | None = None
    guarantee: dict[str, Any] | None = None
    """For a stock checkpoint: the float types and lengths for which it is exact."""

    def save(self, folder: str | PathLike[str]) -> None:
        if self.guarantee is None:
            super().save(folder)
        else:
            from abacist.model.hf import gpt2, llama

            architecture = gpt2 if self.guarantee["architecture"] == "gpt2" else llama
            architecture.export(self.model, self.domain.alphabet, Path(folder), self.guarantee)

    def info(self) -> dict[str, Any]:
        checked = self.check and f"{self.check.verdict}: {self.check.evidence}"
        saved = self.folder and str(self.folder)
        return {**super().info(), **(self.guarantee or {}), "check": checked, "folder": saved}


class CompiledProgram(Compiled, Recogniser): ...


class CompiledProblem(Compiled, Solver): ...


class CompiledMachine(Compiled, Generator): ...


def compile(
    source: SourceLike,
    output: str | PathLike[str] | None = None,
    *,
    format: str = "abacist",
    arithmetic: str | None = None,
    thinking: str | None = None,
    width: int | None = None,
    heads: int | None = None,
    hidden: int | None = None,
    precision: int | None = None,
    code: str | None = None,
    max_length: int | None = None,
    alphabet: str | None = None,
    check: bool = True,
) -> Compiled:
    """Transformer weights that compute `source`, saved in the folder `output` if one is given.

    For a program, `arithmetic` is `rounded` (the default: exact at every length), `float`, `float32` or `float64`, and
    `format="hf"` writes a stock Hugging Face checkpoint. Parity and pointer chasing take `thinking` (`latent` or
    `token`) and the budgets from `width` to `code`.
    """
    origin, budget = load(source, alphabet), Budget(width, heads, hidden, precision, code)
    if format not in FORMATS:
        raise AbacistError(f"the format must be {' or '.join(FORMATS)}, not {format!r}.")
    compiled: Compiled
    if isinstance(origin, ProgramSource | Regular):
        budget.refuse("a program")
        compiled = _program(origin, format, arithmetic, thinking, max_length)
    elif not isinstance(origin, MachineSource | TaskSource):
        raise AbacistError(
            f"{origin.name} is not a program, a regex, a machine or a problem, so it cannot be compiled."
        )
    elif format == "hf":
        raise AbacistError("no stock architecture has this model's attention and arithmetic. Drop --format hf.")
    elif isinstance(origin, MachineSource):
        budget.refuse("a machine")
        compiled = _machine(origin, arithmetic, thinking)
    elif arithmetic in (None, "iterated"):
        compiled = CompiledProblem(build_thinker(origin.task, thinking or "latent", budget), origin.name)
    else:
        raise AbacistError("this construction relies on iterated rounding. Drop --arithmetic; --precision sets s.")
    if check:
        compiled.check = compare(origin, compiled, max_steps=SHORT_STEPS)
        if not compiled.check:
            raise AbacistError(
                f"the weights differ from their source, so nothing was saved. This is a fault in Abacist; "
                f"please report it. The word is {compiled.check.counterexample!r}."
            )
    if output is not None:
        compiled.folder = Path(output)
        compiled.save(output)
    return compiled


def _program(
    origin: Source, format: str, arithmetic: str | None, thinking: str | None, max_length: int | None
) -> Compiled:
    program = program_of(origin)
    if format == "hf" and arithmetic == "rounded":
        raise AbacistError("a stock checkpoint computes in floats. Drop --arithmetic rounded or --format hf.")
    if thinking not in (None, "none"):
        raise AbacistError("a program compiles to a model that answers without thinking. Drop --thinking.")
    tabled = format == "hf" and program.uses_positions
    if tabled and arithmetic == "float32":
        raise AbacistError("GPT-2's norms subtract a mean, which only float64 survives here. Drop --arithmetic.")
    if max_length is not None and not (
        1 <= max_length <= MAX_LENGTH and (format == "hf" or "float" in str(arithmetic))
    ):
        raise AbacistError(f"--max-length is for float models, and from 1 to {MAX_LENGTH:,}.")
    numbers = "float64" if tabled else arithmetic or ("float" if format == "hf" else "rounded")
    built = compile_program(program, numbers, max_length or (TABLE_LENGTH if tabled else MAX_LENGTH))
    interface = Recogniser.interface(origin.domain, program)
    model = Model(built.network, built.arithmetic, interface, built.directions, built.max_length)
    guarantee = None
    if format == "hf":
        from abacist.model.hf import stock

        model = stock.one_hidden_layer(model)
        guarantee = _gpt2_guarantee(built, model) if tabled else _llama_guarantee(built, stock.MAX_ACTIVATION)
    compiled = CompiledProgram(model, origin.name)
    compiled.guide, compiled.guarantee = program, guarantee
    return compiled


def _machine(origin: MachineSource, arithmetic: str | None, thinking: str | None) -> Compiled:
    from abacist.construct.turing import compile_machine

    if arithmetic not in (None, "float", "float32", "float64") or thinking not in (None, "token"):
        raise AbacistError("a machine compiles with --thinking token, in float64 (the default) or float32.")
    numbers = Floating("float32" if arithmetic == "float32" else "float64")
    built = compile_machine(origin.machine, numbers.dtype)
    interface = Generator.interface(origin.legend, built.max_cell)
    return CompiledMachine(Model(built.network, numbers, interface, built.directions), origin.name)


def _gpt2_guarantee(built: Construction, model: Model) -> dict[str, Any]:
    """Each norm leaves errors of a few ulps of the largest activation, which the gain turns into errors in bits.

    With a for the largest emission and n for the length, a bit is off by at most about 8 n a * width * layers ulps.
    A mean multiplies that by a, and must stay within its margin of 1 / n.
    """
    longest = math.isqrt(2**53 // (64 * model.width * max(1, model.layers))) // built.emissions.partial
    if (built.max_length or 0) > longest:
        fix = f"Use --max-length {longest}" if longest else "Drop --format hf"
        raise AbacistError(f"GPT-2's norms keep this program exact only up to length {longest:,}. {fix}.")
    lengths = dict.fromkeys(("exact_length_any_attention", "exact_length_fused_attention"), built.max_length)
    return {"architecture": "gpt2", "float_types": "float64", **lengths}


def _llama_guarantee(built: Construction, max_activation: int) -> dict[str, Any]:
    dtype = str(built.arithmetic)
    if built.emissions.partial >= max_activation:
        raise AbacistError("this program's constants are too large to pass through Llama's norms. Drop --format hf.")
    return {
        "architecture": "llama",
        "float_types": "float32 or float64" if dtype == "float32" else "float64",
        "exact_length_any_attention": min(built.emissions.weighted_length(dtype), built.max_length or 0),
        "exact_length_fused_attention": built.max_length,
    }
