"""Finding anchors: prepare rows, divide, select, conquer, fit."""

from qdca_core.anchoring import synthetic
from qdca_core.anchoring.diagnosis import Diagnosis
from qdca_core.anchoring.forecast import forecast
from qdca_core.anchoring.problem import Problem, prepare
from qdca_core.anchoring.search import Anchoring, find_anchors
from qdca_core.anchoring.theorem import theorem_gap, theorem_shots
from qdca_core.anchoring.weights import fit_weights

__all__ = [
    "Anchoring",
    "Diagnosis",
    "Problem",
    "find_anchors",
    "fit_weights",
    "forecast",
    "prepare",
    "synthetic",
    "theorem_gap",
    "theorem_shots",
]
