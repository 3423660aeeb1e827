"""Experiments: the same problems on several backends, and the paper's Monte Carlo experiment."""

from importlib import import_module
from typing import TYPE_CHECKING

from qdca_core.compare.comparison import Comparison
from qdca_core.compare.records import Record
from qdca_core.compare.reporting import report

__all__ = ["Comparison", "Record", "compare", "measure_scaling", "report", "reproduce"]

if TYPE_CHECKING:
    from qdca_core.compare.paper import reproduce
    from qdca_core.compare.running import compare
    from qdca_core.compare.scaling import measure_scaling
else:
    # Imported on first use, since rebuilding a report needs neither the search nor Matplotlib.
    def __getattr__(name: str) -> object:
        homes = {"compare": "running", "measure_scaling": "scaling", "reproduce": "paper"}
        if not (home := homes.get(name)):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{home}"), name)
