"""Finding anchors: prepare rows, divide, select, conquer, fit."""

from qdca_core.anchoring import synthetic
from qdca_core.anchoring.checks import RankTooHighError
from qdca_core.anchoring.forecast import expected_work
from qdca_core.anchoring.problem import Problem, prepare
from qdca_core.anchoring.search import Anchoring, divide_step, find_anchors
from qdca_core.anchoring.theorem import theorem_gap, theorem_shots
from qdca_core.anchoring.weights import fit_weights, frobenius_norm

__all__ = [
    "Anchoring",
    "Problem",
    "RankTooHighError",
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
