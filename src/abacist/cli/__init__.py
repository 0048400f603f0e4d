"""The `abacist` command. Each command parses, calls the library and prints."""

import os
import sys

import click

import abacist
from abacist import files
from abacist.cli import analyse, commands, run, train, translate
from abacist.cli import reports as pages
from abacist.errors import AbacistError, option_spelling

_MODULES = run, commands, translate, analyse, train, pages


@click.group(
    commands=[value for module in _MODULES for value in vars(module).values() if isinstance(value, click.Command)],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(abacist.__version__, message="abacist %(version)s")
def app() -> None:
    """A workbench for what transformers can compute.

    A SOURCE is a built-in name or a problem such as life:6 (see `abacist info`); the file of a program, a Turing
    machine or a circuit; cr:TEXT, re:PATTERN or tm:TEXT; or a model folder.
    """


def main() -> None:
    """Exit with 0 when done, 1 for a difference, 2 for bad input or a limit passed, and 128 + N for signal N."""
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        try:
            _invoke(sys.argv[1:])
        finally:
            _flush()
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except KeyboardInterrupt:
        print("\ninterrupted. No file is half written, and training resumes when it is run again.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # the reader has had enough, which other filters take quietly too
        sys.exit(141)
    except (AbacistError, OSError, MemoryError) as error:
        print(f"error: {_cause(error)}", file=sys.stderr)
        sys.exit(2)


def _invoke(arguments: list[str]) -> None:
    """Not through click's own main, which exits with 1 on Ctrl-C or a closed pipe: here that means a difference."""
    for argument in arguments:
        files.decode(os.fsencode(argument), "an argument")
    spelling = option_spelling.set(_as_flag)
    try:
        with app.make_context("abacist", arguments) as context:
            app.invoke(context)
    except click.exceptions.Exit as stop:
        sys.exit(stop.exit_code)
    finally:
        option_spelling.reset(spelling)
    sys.exit(0)


def _as_flag(name: str, value: object) -> str:
    flag = "--" + name.replace("_", "-")
    return flag if value is None else f"{flag} {value}"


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
