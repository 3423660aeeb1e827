"""Quantum Divide-and-Conquer Anchoring for separable non-negative matrix factorization.

Names are imported on first use, which keeps the command line and plugin listings quick.
"""

from importlib import import_module

_HOMES = {
    "factor": "api.factor",
    "project": "api.project",
    "Result": "api.result",
    "to_qasm": "api.circuits",
    "circuit": "api.circuits",
    "resources": "api.circuits",
    "estimate": "api.estimate",
    "QDCA": "api.estimator",
    "read": "io",
    "load_backend": "backends.registry",
    "Samples": "backends.sampler",
    "QDCAError": "errors",
    "InputError": "errors",
    "BackendError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
