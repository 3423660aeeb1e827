"""The `qdca` command: parsing and printing, no logic.

Each module in `commands` holds one function, `command`, which imports the library only when it
runs, so that `qdca --help` stays quick.
"""

import io
import pkgutil
import sys
from importlib import import_module

import typer

from qdca_core.cli import commands
from qdca_core.errors import QDCAError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Find the anchor rows of a non-negative matrix by quantum sampling.",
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
