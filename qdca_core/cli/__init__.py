"""The `qdca` command: parsing and printing, no logic.

Each module in `commands` holds one function, `command`, which imports the library only when it
runs, so that `qdca --help` stays quick.
"""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from qdca_core.cli import commands
from qdca_core.errors import QDCAError


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"qdca {version('qdca-core')}")
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Find the anchor rows of a non-negative matrix by quantum sampling."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_common_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        function = import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name.replace("_", "-"))(function)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit: 0 done, 1 not converged or backend failure, 2 bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label must not lose the result
    try:
        build_app()(arguments, prog_name="qdca")
    except QDCAError as error:
        print(f"qdca: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:  # a full disk, or a name that the file system refuses
        place = f"{error.filename}: " if error.filename else ""
        print(f"qdca: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(2 if error.filename else 1)
    except MemoryError as error:
        print(f"qdca: out of memory. {error}".rstrip(), file=sys.stderr)
        sys.exit(1)
