"""Finding anchors: prepare rows, divide, select, conquer, fit."""

from qdca_core.anchoring import synthetic
from qdca_core.anchoring.checks import RankTooHighError
from qdca_core.anchoring.meter import Progress, Work
from qdca_core.anchoring.problem import Problem, prepare
from qdca_core.anchoring.strategies import (
    STRATEGIES,
    Anchoring,
    Strategy,
    divide_step,
    find_anchors,
)
from qdca_core.anchoring.voting import theorem_gap, theorem_shots
from qdca_core.anchoring.weights import fit_weights, frobenius_norm
from qdca_core.anchoring.work import expected_work

__all__ = [
    "STRATEGIES",
    "Anchoring",
    "Problem",
    "Progress",
    "RankTooHighError",
    "Strategy",
    "Work",
    "divide_step",
    "expected_work",
    "find_anchors",
    "fit_weights",
    "frobenius_norm",
    "prepare",
    "synthetic",
    "theorem_gap",
    "theorem_shots",
]
