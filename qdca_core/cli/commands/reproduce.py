"""`qdca reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def command(
    out: Annotated[Path, Option(help="Folder for the plot and its figures.")] = Path(
        "qdca-reproduction"
    ),
    sizes: Annotated[
        list[str] | None, Option("--size", help="Rows, columns and rank, as in 64x32:4; repeat it.")
    ] = None,
    trials: Annotated[int, Option(help="Matrices of each size.")] = 20,
    seed: Annotated[int, Option(help="Of the matrices, directions and shots.")] = 0,
) -> None:
    """Rerun the paper's Monte Carlo experiment, and plot the shots that it takes."""
    from qdca_core.cli.comparing import counting, print_table
    from qdca_core.compare import paper

    def shots(number: float | None) -> str:
        if number is None:
            return f"over {paper.BUDGETS[-1]:.0e}"
        return f"{number:,.0f}" if number < 1e6 else f"{number:.1e}"

    with counting() as show:
        findings = paper.reproduce(
            out,
            sizes=sizes or paper.SIZES,
            trials=trials,
            seed=seed,
            progress=lambda done, total: show(done, total, "sizes done"),
        )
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
            }
            for finding in findings
        ]
    )
    print(
        "\nTop row: how often the paper's log2(n + m)^2 kept shots name the likeliest row.\n"
        f"Then the shots in a whole run, to find {paper.TARGET:.0%} of the anchors.\n"
        "Rows read: how many adaptive also checks classically.\n"
        f"Plot: {out / paper.PLOT}"
    )
