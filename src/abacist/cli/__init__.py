"""The `abacist` command. Each command parses, calls the library and prints."""

import os
import signal
import sys

import click

import abacist
from abacist import files
from abacist.cli import analyse, commands, run, train, translate
from abacist.errors import AbacistError


@click.group(
    commands=[
        run.run,
        commands.info,
        commands.compile,
        commands.verify,
        translate.decide,
        translate.decompile,
        translate.circuit,
        train.train,
        train.report,
        analyse.spectrum,
        analyse.protocol,
        analyse.steps,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(abacist.__version__, message="abacist %(version)s")
def app() -> None:
    """A workbench for what transformers can compute.

    A SOURCE is a .cr file, a built-in name (see `abacist info`), cr:TEXT, re:PATTERN, a circuit file, a machine file or
    tm:TEXT, a problem such as life:6, or a model folder.
    """


def main() -> None:
    """Exit with 0 when done, 1 for a difference, and 2 for bad input or a limit passed."""
    if hasattr(signal, "SIGPIPE"):  # stop quietly when the reader has had enough, as other filters do
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        try:
            for argument in sys.argv[1:]:
                files.decode(os.fsencode(argument), "an argument")
            app(prog_name="abacist")
        finally:
            _flush()
    except (AbacistError, OSError, MemoryError) as error:
        print(f"error: {_cause(error)}", file=sys.stderr)
        sys.exit(2)


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        raise


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    return "out of memory. Try a smaller input." if isinstance(error, MemoryError) else str(error)
