"""The conformance suite: does a backend compute what the NumPy reference computes?"""

from qdca_conformance.catalogue import CHECKS, TIERS, Check
from qdca_conformance.findings import ConformanceError
from qdca_conformance.report import Report
from qdca_conformance.runner import run_suite
from qdca_conformance.testing import parametrize_with_checks

__all__ = [
    "CHECKS",
    "TIERS",
    "Check",
    "ConformanceError",
    "Report",
    "parametrize_with_checks",
    "run_suite",
]
