"""What `factor` and `demo` share: the progress display, and handing the result over."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from qdca_core.api.apply import Applied
    from qdca_core.api.result import Result
    from qdca_core.backends.contract import Backend


@contextmanager
def shot_progress(backend: "Backend[Any]") -> Iterator[Callable[[int, int], None] | None]:
    """A live count of shots and circuits on a terminal; the total is not known beforehand."""
    # A live display would draw over a paid backend's prompt.
    if backend.capabilities.paid or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), "{task.description}", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("preparing the matrix", total=None)
        yield lambda shots, circuits: display.update(
            task, description=f"{shots:,} shots in {circuits:,} circuits"
        )


def factor_and_send(
    send: "Callable[[Result], None]",
    X: object,
    rank: Any,
    backend: "Backend[Any]",
    *more: Any,
    **options: Any,
) -> "Result":
    """`factor` with a progress display. Until `send` returns, a paid run can be resumed."""
    from qdca_core.api.factor import factor

    with ExitStack() as display:

        def deliver(result: "Result") -> None:
            display.close()
            send(result)

        progress = display.enter_context(shot_progress(backend))
        return factor(X, rank, backend, *more, progress=progress, deliver=deliver, **options)


@dataclass(frozen=True)
class Delivery:
    """Where a result goes. Making one checks the paths, so that no run is wasted on a bad one."""

    as_json: bool
    out: Path | None
    plot: Path | None
    overwrite: bool

    def __post_init__(self) -> None:
        from qdca_core.results import saving

        if self.out is not None:
            saving.check_folder(self.out, overwrite=self.overwrite)
        if self.plot is not None:
            saving.check_picture(self.plot, overwrite=self.overwrite)

    def send(self, result: "Result | Applied", more: Sequence[tuple[str, object]] = ()) -> None:
        """Print first, so that a full disk cannot lose the anchors; then write the files."""
        from qdca_core.results import saving
        from qdca_core.results.printing import aligned

        if self.as_json:
            print(json.dumps(result.summary() | dict(more)), flush=True)
        else:
            extra = [(name.replace("_", " "), value) for name, value in more]
            print(aligned([*result.facts(), *extra]), flush=True)
        if self.out is not None:
            result.save(self.out, overwrite=self.overwrite)
        if self.plot is not None:
            with warnings.catch_warnings(record=True) as caught:
                saving.save_picture(result.plot(), self.plot, overwrite=self.overwrite)
            if caught:
                more_like_it = f" ({len(caught) - 1} more like this)" * (len(caught) > 1)
                print(f"qdca: {caught[0].message}{more_like_it}", file=sys.stderr)


def exit_unless_converged(result: "Result") -> None:
    from qdca_core.results.printing import in_words

    if not result.converged:
        lines = [
            f"qdca: not converged ({result.verdict}).",
            *(in_words(note) for note in result.notes if note not in result.dataset.notes),
        ]
        print(" ".join(lines), file=sys.stderr)
        raise typer.Exit(1)
