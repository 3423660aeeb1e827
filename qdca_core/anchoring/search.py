"""Running a strategy on a problem."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qdca_core.anchoring.oracle import Oracle, Progress, SearchSettings
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.strategies import load_strategy
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.errors import QDCAError
from qdca_core.execution import Runner, SampleRequest
from qdca_core.ir import Array
from qdca_core.options import DEFAULT_STRATEGY, DivideOptions


@dataclass(frozen=True, eq=False)
class Anchoring:
    """The anchors of a problem, and what finding them took."""

    anchors: Array
    """`rank` distinct row indices, ascending."""
    verdict: Verdict
    notes: tuple[str, ...]
    shots: int
    kept: int
    circuits: int
    rows_checked: int
    filled: int
    """How many anchors are mere placeholders, because the samples gave too few."""
    submissions: list[list[SampleRequest]]
    """What was asked of the backend, in order."""

    @property
    def converged(self) -> bool:
        return self.verdict.converged


def find_anchors(
    problem: Problem,
    runner: Runner,
    *,
    strategy: str = DEFAULT_STRATEGY,
    options: DivideOptions | None = None,
    max_shots: int | None = None,
    tile_rows: int | Literal["all"] | None = None,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Anchoring:
    """Find `problem.rank` anchors. The same `rng` state and samples give the same run."""
    chosen, rank = load_strategy(strategy), problem.rank
    settings = SearchSettings(
        options=options or DivideOptions(),
        max_shots=max_shots,
        tile_rows=tile_rows,
        progress=progress,
    )
    oracle = Oracle(problem, runner, settings, rng, chosen.classical)
    selection = chosen.select(oracle, rng)
    found = list(dict.fromkeys(oracle.require_named(selection.anchors).tolist()))
    if len(found) > rank:
        raise QDCAError(f"strategy {strategy} chose {len(found)} anchors, and the rank is {rank}")
    anchors = list(dict.fromkeys([*found, *problem.live[:rank].tolist()]))[:rank]
    verdict, filled = Verdict(selection.verdict), rank - len(found)
    return Anchoring(
        anchors=np.sort(anchors),
        verdict=Verdict.STALLED if filled and verdict.converged else verdict,
        notes=tuple(selection.notes),
        shots=int(runner.shots),
        kept=round(runner.kept),
        circuits=runner.circuits,
        rows_checked=oracle.rows_checked,
        filled=filled,
        submissions=oracle.submissions,
    )
