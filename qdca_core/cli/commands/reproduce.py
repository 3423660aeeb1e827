"""`qdca reproduce`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from qdca_core.compare.paper import Finding
    from qdca_core.compare.scaling import Growth


def command(
    out: Annotated[Path, Option(help="Folder for the plots and their figures.")] = Path(
        "qdca-reproduction"
    ),
    sizes: Annotated[
        list[str] | None, Option("--size", help="Rows, columns and rank, as in 64x32:4; repeat it.")
    ] = None,
    rows: Annotated[
        list[int] | None, Option(help="A height for the tiled search's scaling; repeat it.")
    ] = None,
    trials: Annotated[int, Option(help="Matrices of each size.")] = 20,
    seed: Annotated[int, Option(help="Of the matrices, directions and shots.")] = 0,
) -> None:
    """Rerun the paper's Monte Carlo experiment, and measure how the tiled search scales.

    With only --size or only --rows, the other part is left out.
    """
    from qdca_core.cli.comparing import counting
    from qdca_core.compare import paper, scaling

    def run(study: Callable[..., list[Any]], **ladder: object) -> list[Any]:
        with counting() as show:

            def progress(done: int, total: int) -> None:
                show(done, total, "sizes done")

            return study(out, trials=trials, seed=seed, progress=progress, **ladder)

    if sizes or not rows:
        _print_findings(run(paper.reproduce, sizes=sizes or paper.SIZES))
        print(f"Plot: {out / paper.NAME}.svg\n")
    if rows or not sizes:
        _print_growth(run(scaling.measure_scaling, rows=rows or scaling.ROWS))
        print(f"Plot: {out / scaling.NAME}.svg")


def _shares(*shares: float | None) -> str:
    return ", ".join(f"{share:.0%}" for share in shares if share is not None)


def _print_findings(findings: "list[Finding]") -> None:
    from qdca_core.cli.comparing import print_table
    from qdca_core.compare import paper

    def shots(number: float | None) -> str:
        if number is None:
            return f"over {paper.BUDGETS[-1]:.0e}"
        return f"{number:,.0f}" if number < 1e6 else f"{number:.1e}"

    print_table(
        [
            {
                "Size": f"{finding.rows}x{finding.columns}:{finding.rank}",
                "Top row": f"{finding.top_row_found:.0%}",
                "Promised": shots(finding.promised_shots),
                "Theorem 1": shots(finding.theorem_shots),
                "paper": shots(finding.paper_shots),
                "adaptive": shots(finding.adaptive_shots),
                "Rows read": f"{finding.adaptive_rows_checked or 0:.0f}",
                "Controls": _shares(finding.leverage_found, finding.uniform_found),
            }
            for finding in findings
        ]
    )
    print(
        "\nTop row: how often the paper's log2(n + m)^2 kept shots name the likeliest row.\n"
        f"Then the shots in a whole run, to find {paper.TARGET:.0%} of the anchors.\n"
        "Rows read: how many adaptive also checks classically.\n"
        "Controls: the anchors that it finds on leverage and on uniform with as many shots."
    )


def _print_growth(growth: "list[Growth]") -> None:
    from qdca_core.cli.comparing import print_table

    print_table(
        [
            {
                "Rows": f"{each.rows:,}",
                "Promised": f"{each.promised_shots:,}",
                "Shots": f"{each.shots:,.0f}",
                "Read": f"{each.rows_checked:,.0f}",
                "Gates": f"{each.gates_per_shot:.0f}",
                "Untiled": f"{each.whole_matrix_gates:,.0f}",
                "Found": f"{each.anchors_found:.0%}",
                "Controls": _shares(each.leverage_found, each.uniform_found),
                "CPU": f"{each.classical_seconds:.2g}",
                "SPA": f"{each.spa_seconds:.4f}",
            }
            for each in growth
        ]
    )
    print(
        "\nShots, rows read and two-qubit gates per shot of the tiled search; Untiled: the gates\n"
        "of one circuit for all rows. Controls: leverage and uniform, given as many shots.\n"
        "The tiles are built classically from the whole matrix, which takes CPU seconds;\n"
        "SPA is the seconds in which a classical method finds the anchors with no circuit."
    )
