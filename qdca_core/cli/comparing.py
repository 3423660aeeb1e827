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

from qdca_core.compare import Comparison, formatting, tables, verdicts
from qdca_core.compare.reporting import PAGE

# Columns of the table of cells, and of the table of verdicts.
_ALSO_NARROW = ("Fidelity", "Accepted", "2q gates", "Run (s)")
_ONLY_WIDE = ("Fidelity", "Seconds")
_ROOM_FOR_ALL = 150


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
    """Every cell, then why some have no result, then the verdicts."""
    console, problems = _console(), []
    wide = console.width >= _ROOM_FOR_ALL
    headings = [name for name in tables.headings(comparison) if wide or name in _ALSO_NARROW]
    table = _table(["Case and backend", *headings])
    for caption, pairs in tables.by_case(comparison).items():
        table.add_row(Text(caption, "bold"))
        for series, cell in pairs:
            name, record = formatting.name(series), cell.record
            if details := tables.details(cell):
                table.add_row(Text(f"  {name}"), *(details[heading] for heading in headings))
            else:
                table.add_row(Text(f"  {name}"), record.status)
                problems.append(f"{name}, {caption}: {formatting.printable(record.reason)}")
    console.print(table)
    if problems:
        print("", *problems, sep="\n")
    print()
    summaries = (tables.summary(series).items() for series in comparison.series)
    print_table([{k: v for k, v in line if wide or k not in _ONLY_WIDE} for line in summaries])
    rate = f"{verdicts.FALSE_ALARM_RATE:.0%}"
    print(f"\nA correct backend is called distinguishable in at most {rate} of comparisons.")
    print(f"Report: {out / PAGE}")


def _table(headings: list[str]) -> Table:
    columns = (Column(heading, justify="right", no_wrap=True) for heading in headings[1:])
    first = Column(headings[0], overflow="fold")
    return Table(
        first, *columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False
    )


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 2 * _ROOM_FOR_ALL)
