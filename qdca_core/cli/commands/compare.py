"""`qdca compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from qdca_core.cli import options
from qdca_core.cli.files import reads_file
from qdca_core.cli.flags import SWEEP, flags_from
from qdca_core.options import DivideOptions

if TYPE_CHECKING:
    from qdca_core.compare import Record
    from qdca_core.io import Dataset


def _swept(name: str, text: str, **more: Any) -> Any:
    return Option(name, help=text, rich_help_panel=SWEEP, **more)


@reads_file
@flags_from(DivideOptions, swept=True)
def command(
    dataset: "Dataset | None" = None,
    backends: Annotated[
        list[str] | None,
        Option("--backend", "-b", help="Config string; repeat it. By default, the simulators."),
    ] = None,
    out: Annotated[
        Path, Option(help="Folder for the records and the report. A rerun resumes from it.")
    ] = Path("qdca-comparison"),
    plan: Annotated[
        Path | None, Option(help="TOML file of backends and sweeps; flags override it.")
    ] = None,
    rank: options.Rank = None,
    jobs: Annotated[int, Option("--jobs", "-j", help="Local processes to run cells in.")] = 1,
    scheduler: Annotated[
        str | None, Option(help="Run cells on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    max_cost: Annotated[
        float | None, Option(help="US dollars, for all paid backends and all reruns together.")
    ] = None,
    directions: Annotated[int | None, Option(help="Circuits per case; 16 by default.")] = None,
    sizes: Annotated[
        list[str] | None, _swept("--size", "Rows, columns and rank, as in 16x8:3.")
    ] = None,
    noise: Annotated[list[float] | None, _swept("--noise", "Noise in the generated data.")] = None,
    shots: Annotated[list[int] | None, _swept("--shots", "Per direction; 4096 by default.")] = None,
    seeds: Annotated[
        list[int] | None,
        _swept("--seed", "Of the matrices and shots; by default 0, 1 and 2, or 0 if paid."),
    ] = None,
    mitigate: Annotated[
        list[str] | None, _swept("--mitigate", "One of readout, none. Verdicts use raw counts.")
    ] = None,
    error_rate: Annotated[
        list[float] | None, _swept("--error-rate", "Two-qubit error rate, added to each simulator.")
    ] = None,
    tile_rows: Annotated[
        list[int] | None,
        _swept("--tile-rows", "Height of FILE's tiles; scored ones have 16 by default."),
    ] = None,
    whole_job: Annotated[
        bool | None, Option(help="Also find the anchors on each backend; by default if it is free.")
    ] = None,
    **circuits: Any,
) -> None:
    """Run the same problems on several backends, and write one report.

    The problems are generated, or they are the matrix in FILE.
    """
    from qdca_core.cli.comparing import counting, print_comparison
    from qdca_core.compare import compare, formatting

    sweep: dict[str, Any] = {"directions": directions, "sizes": sizes, "noise": noise}
    sweep |= {"shots": shots, "seeds": seeds, "mitigate": mitigate, "error_rate": error_rate}
    sweep |= {"tile_rows": tile_rows, "whole_job": whole_job, **circuits}
    statuses: set[str] = set()

    def progress(done: int, total: int, record: "Record | None") -> None:
        if record is None:
            show(done, total, f"{formatting.counted(total - done, 'cell')} to run")
        else:
            statuses.add(record.status)
            cell = f"{formatting.printable(record.backend)}, {formatting.problem(record.case)}"
            show(done, total, f"{cell}{', whole job' * record.case.whole_job}: {record.status}")

    with counting() as show:
        comparison = compare(
            backends,
            out,
            plan=plan,
            matrix=dataset,
            rank=rank,
            jobs=jobs,
            scheduler=scheduler,
            max_cost=max_cost,
            progress=progress,
            **{name: value for name, value in sweep.items() if value is not None},
        )
    print_comparison(comparison, out)
    if statuses & {"failed", "capped"}:
        raise Exit(1)
