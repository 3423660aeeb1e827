"""What `compare`, `report` and `reproduce` share: progress, and tables in the terminal."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from qdca_core.compare import Comparison, formatting, overview, tables, verdicts
from qdca_core.compare.reporting import PAGE
from qdca_core.compare.summary import Group, Summary

_NARROW_SAMPLE_COLUMNS = ("fidelity", "acceptance", "two_qubit_gates", "running_seconds")
_NARROW_JOB_COLUMNS = ("anchors_found", "error", "shots", "rows_checked", "price_usd")
_WIDE_TERMINAL = 150


@contextmanager
def counting() -> Iterator[Callable[[int, int, str], None]]:
    """A bar on a terminal, which appears at the first call; otherwise a line for each call."""
    if not sys.stderr.isatty():
        yield lambda done, total, note: print(f"[{done}/{total}] {note}", file=sys.stderr)
        return
    note = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), note
    display = Progress(*columns, console=Console(stderr=True), transient=True)
    task = display.add_task("")

    def show(done: int, total: int, note: str) -> None:
        display.update(task, completed=done, total=total, description=note)
        display.start()  # no sooner, or it would draw over the question about cost

    try:
        yield show
    finally:
        display.stop()


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    table = _table(list(rows[0]))
    for row in rows:
        table.add_row(*map(Text, row.values()))
    _console().print(table)


def print_comparison(comparison: Comparison, out: Path) -> None:
    """Each case's scores, the whole jobs, and then the verdicts."""
    summary = Summary(comparison)
    _print_groups("Case and backend", summary.groups, _NARROW_SAMPLE_COLUMNS)
    _print_groups("Whole job and backend", summary.job_groups, _NARROW_JOB_COLUMNS)
    print_table([tables.verdict_line(series, summary.groups) for series in comparison.series])
    if job := summary.leading_job:
        print(f"\n{job.caption}: {overview.job_finding(job)}")
    if warning := tables.unlike_noise_models(comparison.series):
        print(f"\n{warning}")
    rate = f"{verdicts.FALSE_ALARM_RATE:.0%}"
    print(f"\nA correct backend is called distinguishable in at most {rate} of comparisons.")
    print(f"Report: {out / PAGE}")


def _print_groups(title: str, groups: Sequence[Group], narrow_columns: Sequence[str]) -> None:
    """The groups' values, and then why some are missing."""
    if not groups:
        return
    console, problems = _console(), []
    wide = console.width >= _WIDE_TERMINAL
    names = [name for name in tables.quantities(groups) if wide or name in narrow_columns]
    table = _table([title, *(tables.COLUMNS[name][0] for name in names)])
    for group in groups:
        table.add_row(Text(group.caption, "bold"))
        for series, cells in group.cells.items():
            texts = tables.line(group, series, names) or [cells[0].record.status]
            table.add_row(Text(f"  {formatting.name(series)}"), *map(Text, texts))
        if group.saturated:
            problems.append(f"{group.caption}: {tables.left_out(group)}")
        for series, cell in group.failures():
            reason = formatting.printable(cell.record.reason)
            problems.append(f"{formatting.name(series)}, {group.caption}: {reason}")
    console.print(table)
    print(*(["", *problems, ""] if problems else []), sep="\n")


def _table(headings: list[str]) -> Table:
    columns = (Column(heading, justify="right", no_wrap=True) for heading in headings[1:])
    first = Column(headings[0], overflow="fold")
    return Table(
        first, *columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False
    )


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 2 * _WIDE_TERMINAL)
