"""The `qdca-conformance` command."""

import os
import sys
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from qdca_conformance.report import CheckResult, Report
from qdca_conformance.runner import run_suite
from qdca_core.cli.options import Json, Seed
from qdca_core.errors import InputError, QDCAError

_FAILURES_SHOWN = 3


def command(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="Config string, such as qiskit or cirq:qsim.")
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(help="A tier or a check, such as blocks or blocks.qft. May be repeated."),
    ] = None,
    seed: Seed = None,
    report: Annotated[
        Path, typer.Option(help="Where the JSON report goes.", dir_okay=False)
    ] = Path("conformance-report.json"),
    json: Json = False,
) -> None:
    """Check a backend against the NumPy reference. Exits 0 if it passes, and 1 if it fails."""
    if not (
        report.parent.is_dir() and os.access(report if report.exists() else report.parent, os.W_OK)
    ):
        raise InputError(f"cannot write {report}: its folder is missing, or it is read-only")
    stream = sys.stderr if json else sys.stdout
    outcome = run_suite(
        spec,
        only=only,
        seed=seed,
        progress=lambda result: print(_line(result), file=stream, flush=True),
        deliver=lambda done: report.write_text(done.model_dump_json(indent=2) + "\n", "utf-8"),
    )
    print(f"{_summary(outcome)}\nReport: {report}", file=stream)
    if json:
        print(outcome.model_dump_json(indent=2))
    raise typer.Exit(0 if outcome.passed else 1)


def _line(result: CheckResult) -> str:
    status = "FAILED" if result.failure else result.status
    remark = result.skipped_because or result.distance or ""
    return f"{status:9}{result.name:36}{result.route:8}{remark}".rstrip()


def _summary(report: Report) -> str:
    # One fault fails many checks, and the earliest are the simplest.
    parts = [
        f"{result.name} ({result.route})\n{indent(str(result.failure), '  ')}\n"
        for result in report.failures[:_FAILURES_SHOWN]
    ]
    if (more := len(report.failures) - _FAILURES_SHOWN) > 0:
        parts.append(f"Fix these first; the report has the other {more}.")
    if not (report.passed or report.failures):
        parts.append("No circuit was run, so nothing was shown to work.")
    counts = ", ".join(f"{count} {status}" for status, count in report.counts.items())
    scope = "" if report.complete else " (part of the suite)"
    return "\n".join(
        ["", *parts, f"{report.backend} {report.verdict}{scope}: {counts}; seed {report.seed}"]
    )


def main(arguments: list[str] | None = None) -> None:
    """Run the command and exit: 0 passed, 1 failed, 2 bad input."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    try:
        app(arguments, prog_name="qdca-conformance")
    except QDCAError as error:
        print(f"qdca-conformance: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
