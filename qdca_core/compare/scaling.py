"""What the tiled search takes as the rows grow, beside the paper's promise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from statistics import fmean, median
from time import process_time

import numpy as np
from matplotlib.figure import Figure

from qdca_core import anchoring
from qdca_core.anchoring.strategies.paper import paper_directions
from qdca_core.backends.registry import load_backend
from qdca_core.compare import inputs, studies
from qdca_core.compare.charts import COLOURS, FAINT, INK
from qdca_core.compare.paper import promised_per_direction
from qdca_core.compare.records import CONTROLS, REFERENCE
from qdca_core.compare.sweep import Size
from qdca_core.errors import InputError, TooLargeError
from qdca_core.execution import Runner
from qdca_core.ir import Array, DivideStep
from qdca_core.ir.divide import whole_number
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_resources

ROWS = (100, 1_000, 10_000, 100_000, 1_000_000)
COLUMNS, RANK, TILE_ROWS = 16, 5, 16
NAME = "scaling"

_FOUND = "Share of the anchors found with those shots"
_MOST_ROWS = 10**7
_AS_ON_A_DEVICE = DivideOptions(compile="fitted")


@dataclass(frozen=True)
class Growth:
    """One number of rows. Shares are means over the trials, and the rest are medians."""

    rows: int
    trials: int
    promised_shots: int
    shots: float
    """Until the search converged, rejected shots included."""
    circuits: float
    rows_checked: float
    gates_per_shot: float
    """Two-qubit gates, with the preparation."""
    whole_matrix_gates: float
    """The same if one exact circuit held every row."""
    anchors_found: float
    leverage_found: float
    """By the control, given as many shots; so is `uniform_found`."""
    uniform_found: float
    classical_seconds: float
    """CPU time of the search, which reads the whole matrix to build its tiles, and fits them."""
    spa_seconds: float
    """CPU time of the successive projection algorithm, which uses no circuit."""
    spa_found: float


def measure_scaling(
    out: str | PathLike[str] | None = None,
    *,
    rows: Sequence[int] = ROWS,
    trials: int = 20,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> list[Growth]:
    """Run the tiled search on `trials` noise-free matrices of each height, on the reference.

    With `out`, write the plot and the figures there. `progress` gets the heights done, and all.
    """
    heights = sorted({whole_number("rows", height, TILE_ROWS) for height in rows})
    trials, seed = whole_number("trials", trials), whole_number("seed", seed, 0)
    if not heights:
        raise InputError("rows needs at least one height")
    if heights[-1] > _MOST_ROWS:
        raise TooLargeError(f"the limit is {_MOST_ROWS:,} rows, not {heights[-1]:,}")

    def study(height: int) -> Growth:
        runs = [_trial(height, k) for k in range(seed * trials, (seed + 1) * trials)]
        pooled = {
            name: (fmean if name.endswith("found") else median)([run[name] for run in runs])
            for name in runs[0]
        }
        promised = paper_directions(RANK) * promised_per_direction(Size(height, COLUMNS, RANK))
        return Growth(height, trials, promised, **pooled)

    return studies.run_study(NAME, heights, study, _draw, out, seed, progress)


def _trial(height: int, seed: int) -> dict[str, float]:
    matrix, planted = inputs.generated(Size(height, COLUMNS, RANK), 0.0, seed)

    def search(backend: str, max_shots: int | None = None) -> anchoring.Anchoring:
        return anchoring.find_anchors(
            problem,
            Runner(load_backend(backend)),
            options=_AS_ON_A_DEVICE,
            max_shots=max_shots,
            tile_rows=TILE_ROWS,
            rng=np.random.default_rng([seed, 1]),
        )

    started = process_time()
    problem = anchoring.prepare(matrix, RANK)
    found, searched = search(REFERENCE), process_time()
    by_spa, spa_seconds = _successive_projection(matrix), process_time() - searched
    requests = [request for submission in found.submissions for request in submission]
    gates = sum(sum(r.checked()[1]) * divide_resources(r.step).two_qubit_gates for r in requests)
    chosen = {"anchors": found.anchors, "spa": by_spa}
    chosen |= {control: search(control, found.shots).anchors for control in CONTROLS}
    whole = DivideStep(problem.tree(height).tile.spectrum, clock=None)
    return {
        "shots": found.shots,
        "circuits": found.circuits,
        "rows_checked": found.rows_checked,
        "gates_per_shot": gates / found.shots,
        "whole_matrix_gates": divide_resources(whole).two_qubit_gates,
        "classical_seconds": searched - started,
        "spa_seconds": spa_seconds,
        **{f"{name}_found": float(np.isin(planted, rows).mean()) for name, rows in chosen.items()},
    }


def _successive_projection(matrix: Array) -> Array:
    """Take the longest row and project it out, RANK times. The rows already sum to 1."""
    squares, basis, chosen = np.einsum("ij,ij->i", matrix, matrix), np.zeros((0, COLUMNS)), []
    for _ in range(RANK):
        chosen.append(int(squares.argmax()))
        residual = matrix[chosen[-1]] - basis.T @ (basis @ matrix[chosen[-1]])
        basis = np.vstack([basis, residual / np.linalg.norm(residual)])
        squares -= (matrix @ basis[-1]) ** 2
    return np.array(chosen)


def _draw(found: list[Growth], figure: Figure) -> None:
    figure.set_size_inches(studies.WIDTH, 7)
    blue, red, green = COLOURS[:3]
    panels = {
        "Shots in a whole run": [
            ("promised_shots", "The paper promises", green),
            ("shots", "The tiled search", blue),
            ("rows_checked", "Rows it also reads", FAINT),
        ],
        "Two-qubit gates per shot": [
            ("whole_matrix_gates", "One circuit for all rows", red),
            ("gates_per_shot", "Tiles", blue),
        ],
        _FOUND: [
            ("anchors_found", "The tiled search", blue),
            ("leverage_found", "On leverage", INK),
            ("uniform_found", "On uniform", FAINT),
        ],
        "Classical CPU seconds": [
            ("classical_seconds", "Behind the tiled search", blue),
            ("spa_seconds", "Plain SPA, with no circuit", INK),
        ],
    }
    for axes, (title, lines) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        for field, label, colour in lines:
            values = [getattr(each, field) for each in found]
            axes.plot([each.rows for each in found], values, "o-", color=colour, label=label)
        axes.set(title=title, xscale="log", xlabel="Rows")
        studies.plain_ticks(axes.xaxis)
        if title != _FOUND:
            axes.set_yscale("log")
            studies.plain_ticks(axes.yaxis)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, columnspacing=1)
