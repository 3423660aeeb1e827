"""The Monte Carlo experiment at the end of the paper's section 3.3, and the shots it implies."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from math import ceil, log2
from os import PathLike
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qdca_core import anchoring
from qdca_core.anchoring.strategies.paper import paper_directions
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.registry import load_backend
from qdca_core.backends.sampler import unit_directions
from qdca_core.compare import inputs, studies
from qdca_core.compare.charts import COLOURS, FAINT, INK
from qdca_core.compare.records import CONTROLS, REFERENCE
from qdca_core.compare.scores import shares, top_rows
from qdca_core.compare.sweep import Size, Sweep
from qdca_core.execution import Runner
from qdca_core.ir import Array, DivideStep, Spectrum
from qdca_core.ir.divide import whole_number

SIZES = ("16x16:3", "64x32:4", "256x64:5", "1024x128:8", "4096x128:10")
TARGET = 0.95
"""The share of anchors that a strategy must find, and the confidence asked of Theorem 1."""
BUDGETS = tuple(2**power for power in range(3, 44))
NAME = "shots"

_LEAST_GAP = 1e-15  # of two rows that tie


@dataclass(frozen=True)
class Finding:
    """One size. Shots are a whole run's, rejected ones included, except for `promised_shots`."""

    rows: int
    columns: int
    rank: int
    trials: int
    directions: int
    kept_per_direction: int
    """log2(n + m)^2, which the paper holds to be enough."""
    top_row_found: float
    """How often the most frequent of that many kept shots is the likeliest row."""
    anchor_found: float
    """How often it is any anchor."""
    acceptance: float
    promised_shots: int
    theorem_shots: float
    paper_shots: int | None
    """None if no budget was enough, as is `adaptive_shots`."""
    adaptive_shots: int | None
    adaptive_rows_checked: float | None
    """The mean number of rows that `adaptive` read classically within that budget."""
    leverage_found: float | None
    """The share of the anchors that it finds on the control within that budget."""
    uniform_found: float | None


class _Trial(NamedTuple):
    problem: anchoring.Problem
    planted: Array
    seed: int

    def search(self, strategy: str, budget: int, backend: str = REFERENCE) -> anchoring.Anchoring:
        runner, rng = Runner(load_backend(backend)), np.random.default_rng([self.seed, 1])
        return anchoring.find_anchors(
            self.problem, runner, strategy=strategy, max_shots=budget, rng=rng
        )

    def misses(self, strategy: str, budget: int, backend: str = REFERENCE) -> int:
        return len(np.setdiff1d(self.planted, self.search(strategy, budget, backend).anchors))


def reproduce(
    out: str | PathLike[str] | None = None,
    *,
    sizes: object = SIZES,
    trials: int = 20,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> list[Finding]:
    """Run the experiment on `trials` noise-free matrices of each size, on the reference.

    With `out`, write the plot and the figures there. `progress` gets the sizes done, and all.
    """
    plan = Sweep.of({"sizes": sizes, "seeds": seed})
    trials, ladder = whole_number("trials", trials), sorted(set(plan.sizes))
    for size in ladder:
        plan.check(size)
    seeds = range(seed * trials, (seed + 1) * trials)
    return studies.run_study(NAME, ladder, partial(_study, seeds=seeds), _draw, out, seed, progress)


def promised_per_direction(size: Size) -> int:
    """log2(n + m)^2 kept shots."""
    return ceil(log2(size.rows + size.columns) ** 2)


def _study(size: Size, seeds: Sequence[int]) -> Finding:
    matrices = [inputs.generated(size, 0.0, seed) for seed in seeds]
    directions = paper_directions(size.rank)
    kept = promised_per_direction(size)
    outcomes = [
        _monte_carlo(matrix, anchors, directions, kept, np.random.default_rng(seed))
        for (matrix, anchors), seed in zip(matrices, seeds, strict=True)
    ]
    top_row, anchor, acceptance, required = np.concatenate(outcomes, axis=1)
    trials = [
        _Trial(anchoring.prepare(matrix, size.rank), anchors, seed)
        for (matrix, anchors), seed in zip(matrices, seeds, strict=True)
    ]
    adaptive_shots, rows_checked = _least_budget("adaptive", trials), None
    by_control = dict[str, float]()
    if adaptive_shots:
        runs = (trial.search("adaptive", adaptive_shots) for trial in trials)
        rows_checked = fmean(run.rows_checked for run in runs)
        for control in CONTROLS:
            misses = fmean(trial.misses("adaptive", adaptive_shots, control) for trial in trials)
            by_control[control] = 1 - misses / size.rank
    return Finding(
        *size,
        trials=len(seeds),
        directions=directions,
        kept_per_direction=kept,
        top_row_found=float(top_row.mean()),
        anchor_found=float(anchor.mean()),
        acceptance=float(acceptance.mean()),
        promised_shots=directions * kept,
        # The mean is infinite: some directions nearly tie two rows.
        theorem_shots=directions * float(np.median(required)),
        paper_shots=_least_budget("paper", trials),
        adaptive_shots=adaptive_shots,
        adaptive_rows_checked=rows_checked,
        leverage_found=by_control.get("leverage"),
        uniform_found=by_control.get("uniform"),
    )


def _monte_carlo(
    matrix: Array, anchors: Array, count: int, kept: int, rng: np.random.Generator
) -> Array:
    """Per random direction: top row found, anchor found, acceptance, and Theorem 1's shots."""
    step = DivideStep(Spectrum.of(matrix), clock=None)  # the ideal state, X b
    directions = unit_directions(rng.standard_normal((count, matrix.shape[1])), matrix.shape[1])
    chances = ReferenceBackend().kept_probabilities(step, directions)
    acceptance, ideal = chances.sum(axis=1), shares(chances)
    winners = top_rows(rng.multinomial(kept, ideal), rng.permutation(len(matrix)))
    second, first = np.partition(ideal, -2)[:, -2:].T
    gaps = (first - second).clip(_LEAST_GAP, 1).tolist()
    required = np.array([anchoring.theorem_shots(gap, 1 - TARGET) for gap in gaps], float)
    found = winners == ideal.argmax(axis=1)
    return np.array([found, np.isin(winners, anchors), acceptance, required / acceptance])


def _least_budget(strategy: str, trials: list[_Trial]) -> int | None:
    """By bisection, the budget that finds TARGET of the anchors."""
    allowed_misses = (1 - TARGET) * sum(len(trial.planted) for trial in trials) + 1e-9

    def is_enough(budget: int) -> bool:
        running_total = accumulate(trial.misses(strategy, budget) for trial in trials)
        return all(misses <= allowed_misses for misses in running_total)

    place = bisect_left(BUDGETS, True, key=is_enough)
    return BUDGETS[place] if place < len(BUDGETS) else None


def _draw(findings: list[Finding], figure: Figure) -> None:
    figure.set_size_inches(studies.WIDTH, 4.4)
    chance, shots = figure.subplots(1, 2, width_ratios=(1, 1.25))
    places = range(len(findings))

    def line(axes: Axes, field: str, label: str, **style: Any) -> None:
        values = np.array([getattr(finding, field) for finding in findings], float)
        axes.plot(places, values, label=label, **style)

    blue, red, green = COLOURS[:3]
    line(chance, "anchor_found", "is any anchor", color=INK, marker="s")
    line(chance, "top_row_found", "is the likeliest row", color=FAINT, marker="o")
    chance.set(ylim=(0, 1), ylabel="Share of directions")
    chance.set_title("The most frequent of log₂²(n + m) kept shots")
    line(shots, "theorem_shots", "Theorem 1 requires", color=INK, marker="^", ls="--")
    line(shots, "paper_shots", "Strategy paper needs", color=red, marker="s")
    line(shots, "promised_shots", "The paper promises", color=green, marker="v", ls="--")
    line(shots, "adaptive_shots", "Strategy adaptive needs", color=blue, marker="o")
    shots.set(yscale="log", ylabel="Shots in a whole run")
    shots.set_title(f"Shots to find {TARGET:.0%} of the anchors")
    studies.plain_ticks(shots.yaxis)
    for axes in (chance, shots):
        ticks = [f"{f.rows}\N{MULTIPLICATION SIGN}{f.columns}\nrank {f.rank}" for f in findings]
        axes.set_xticks(places, ticks)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2)
