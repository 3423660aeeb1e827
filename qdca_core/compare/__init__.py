"""Experiments: the same problems on several backends, and the paper's Monte Carlo experiment."""

from qdca_core.compare.comparison import Comparison
from qdca_core.compare.paper import reproduce
from qdca_core.compare.records import Record
from qdca_core.compare.reporting import report
from qdca_core.compare.running import compare

__all__ = ["Comparison", "Record", "compare", "report", "reproduce"]
