"""Quantum Divide-and-Conquer Anchoring for separable non-negative matrix factorization.

Names are imported on first use, which keeps the command line and plugin listings quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from qdca_core.errors import BackendError, InputError, QDCAError

_HOMES = {
    "factor": "api.factor",
    "Result": "api.result",
    "load_result": "api.result",
    "apply": "api.apply",
    "project": "api.project",
    "Samples": "backends.sampler",
    "circuit": "api.circuits",
    "resources": "api.circuits",
    "to_qasm": "api.circuits",
    "estimate": "api.estimate",
    "QDCA": "api.estimator",
    "read": "io",
    "load_backend": "backends.registry",
    "JobError": "backends.jobs",
    "SpendingCapError": "backends.jobs",
}

# QDCA is left out, as a star import must work without scikit-learn.
__all__ = ["BackendError", "InputError", "QDCAError"]
__all__ += [name for name in _HOMES if name != "QDCA"]

if TYPE_CHECKING:
    from qdca_core.api.apply import apply as apply
    from qdca_core.api.circuits import circuit as circuit
    from qdca_core.api.circuits import resources as resources
    from qdca_core.api.circuits import to_qasm as to_qasm
    from qdca_core.api.estimate import estimate as estimate
    from qdca_core.api.estimator import QDCA as QDCA
    from qdca_core.api.factor import factor as factor
    from qdca_core.api.project import project as project
    from qdca_core.api.result import Result as Result
    from qdca_core.api.result import load_result as load_result
    from qdca_core.backends.jobs import JobError as JobError
    from qdca_core.backends.jobs import SpendingCapError as SpendingCapError
    from qdca_core.backends.registry import load_backend as load_backend
    from qdca_core.backends.sampler import Samples as Samples
    from qdca_core.io import read as read
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("qdca-core")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
