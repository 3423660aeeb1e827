"""Algorithm 1 of the paper: each random direction votes for its most frequent row."""

import math

import numpy as np

from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.ranking import Ranking
from qdca_core.anchoring.strategies import Selection, Strategy
from qdca_core.anchoring.theorem import theorem_gap, theorem_shots
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.anchoring.votes import most_voted
from qdca_core.backends.registry import hookimpl

_MOST_ROUNDS = 12
_STEEPEST_GROWTH = 100


class Paper(Strategy):
    """Each direction is repeated with more shots until its counts meet Theorem 1's gap."""

    def select(self, oracle: Oracle, rng: np.random.Generator) -> Selection:
        (n, m), budget = oracle.shape, oracle.shot_budget
        directions = rng.standard_normal((paper_directions(oracle.rank), m))
        # The paper's log^2(n + m) kept shots, given that about one shot in m is kept.
        wanted = np.full(len(directions), math.log2(n + m) ** 2 * m)
        winners, spent = np.full(len(directions), -1), np.zeros(len(directions))
        appearances = np.zeros(n)
        for _ in range(_MOST_ROUNDS):
            undecided = np.flatnonzero(wanted)
            # A round replaces the one before, so it is pointless unless it can be larger.
            if not len(undecided) or budget.exhausted or budget.left <= spent[undecided].sum():
                break
            rankings = oracle.sample(directions[undecided], wanted[undecided])
            for k, ranking in zip(undecided, rankings, strict=False):
                if len(ranking.rows) and ranking.shots >= spent[k]:
                    winners[k] = ranking.rows[0]
                appearances[ranking.rows] += ranking.counts
                spent[k], wanted[k] = ranking.shots, _shots_to_decide(ranking)
        anchors = most_voted(winners[winners >= 0], oracle)
        named = np.setdiff1d(np.flatnonzero(appearances), anchors)
        runners_up = named[np.argsort(-appearances[named], kind="stable")]
        rows = np.r_[anchors, runners_up][: oracle.rank]
        if wanted.any():
            note = (
                f"For {np.count_nonzero(wanted)} of the {len(wanted)} directions no row had the "
                "lead that Theorem 1 asks for. Among many rows that takes very many shots, and "
                "among duplicates no number is enough; the default strategy needs no such lead."
            )
            verdict = Verdict.OUT_OF_SHOTS if budget.left <= spent.sum() else Verdict.STALLED
            return Selection(rows, verdict, [note])
        return Selection(rows, Verdict.VOTED if len(anchors) == oracle.rank else Verdict.STALLED)


def paper_directions(rank: int) -> int:
    return math.ceil(8 * rank * max(math.log(rank), 1))


def _shots_to_decide(ranking: Ranking) -> float:
    """0 if the counts meet the theorem's gap; otherwise the shots for the next attempt."""
    kept = float(ranking.counts.sum())
    lead = float(ranking.counts[:1].sum() - ranking.counts[1:2].sum())
    if not lead:
        return _STEEPEST_GROWTH * ranking.shots
    if lead / kept > theorem_gap(kept):
        return 0
    growth = 1.5 * theorem_shots(min(lead / kept, 1)) / kept
    return min(max(growth, 2), _STEEPEST_GROWTH) * ranking.shots


@hookimpl
def qdca_strategy() -> Strategy:
    return Paper()
