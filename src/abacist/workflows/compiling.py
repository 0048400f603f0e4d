"""Build weights, check them against their source, and only then save them."""

from os import PathLike
from pathlib import Path
from typing import Any

from abacist.analysis.compare import Comparison, compare
from abacist.construct.counting import Construction, compile_program
from abacist.errors import AbacistError
from abacist.model.model import Model
from abacist.sources import ProgramSource, Recogniser, SourceLike, load

FORMATS = ("abacist", "hf")


class Compiled(Recogniser):
    """A model fresh from the compiler. It is a source like any other."""

    check: Comparison | None = None
    """How it compared with its program."""
    folder: Path | None = None
    guarantee: dict[str, Any] | None = None
    """For a stock checkpoint: the float types and lengths for which it is exact."""

    def save(self, folder: str | PathLike[str]) -> None:
        if self.guarantee is None:
            super().save(folder)
        else:
            from abacist.model import llama

            llama.export(self.model, self.domain.alphabet, Path(folder), self.guarantee)

    def info(self) -> dict[str, Any]:
        checked = self.check and f"{self.check.verdict}: {self.check.evidence}"
        saved = self.folder and str(self.folder)
        return {**super().info(), **(self.guarantee or {}), "check": checked, "folder": saved}


def compile(
    source: SourceLike,
    output: str | PathLike[str] | None = None,
    *,
    format: str = "abacist",
    arithmetic: str | None = None,
    thinking: str = "none",
    check: bool = True,
) -> Compiled:
    """Transformer weights that compute `source`, saved in the folder `output` if one is given.

    `arithmetic` is `rounded` (the default: exact at every length), `float`, `float32` or `float64`.
    `format="hf"` writes a stock Hugging Face checkpoint, and implies `float`.
    """
    origin = load(source)
    if not isinstance(origin, ProgramSource):
        raise AbacistError(f"{origin.name} is not a program. Compile a .cr file, a built-in or cr:TEXT.")
    if format not in FORMATS:
        raise AbacistError(f"the format must be {' or '.join(FORMATS)}, not {format!r}.")
    if format == "hf" and arithmetic == "rounded":
        raise AbacistError("a stock checkpoint computes in floats. Drop --arithmetic rounded or --format hf.")
    if thinking != "none":
        raise AbacistError("a program compiles to a model that answers without thinking. Drop --thinking.")
    built = compile_program(origin.program, arithmetic or ("float" if format == "hf" else "rounded"))
    interface = Recogniser.interface(origin.domain, origin.program)
    model = Model(built.network, built.arithmetic, interface, built.directions, built.max_length)
    guarantee = None
    if format == "hf":
        from abacist.model import llama

        model, guarantee = llama.one_hidden_layer(model), _guarantee(built, llama.MAX_ACTIVATION)
    compiled = Compiled(model, origin.name)
    compiled.guide, compiled.guarantee = origin.program, guarantee
    if check:
        compiled.check = compare(origin, compiled)
        if not compiled.check:
            raise AbacistError(
                f"the weights differ from the program, so nothing was saved. This is a fault in Abacist; "
                f"please report it. The word is {compiled.check.counterexample!r}."
            )
    if output is not None:
        compiled.folder = Path(output)
        compiled.save(output)
    return compiled


def _guarantee(built: Construction, max_activation: int) -> dict[str, Any]:
    dtype = str(built.arithmetic)
    if built.emissions.partial >= max_activation:
        raise AbacistError("this program's constants are too large to pass through Llama's norms. Drop --format hf.")
    return {
        "float_types": "float32 or float64" if dtype == "float32" else "float64",
        "exact_length_any_attention": built.emissions.weighted_length(dtype),
        "exact_length_fused_attention": built.max_length,
    }
