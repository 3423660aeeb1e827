"""Backend `numpy`: the reference that every other backend is held to.

It computes each block from its mathematics and never calls the synthesis, so that a fault in
the synthesis cannot pass on every backend at once.
"""

from qdca_core.backends.reference.backend import ReferenceBackend
from qdca_core.backends.reference.simulator import final_probabilities, final_states, operator
from qdca_core.backends.registry import DeviceFamily, hookimpl

__all__ = ["ReferenceBackend", "final_probabilities", "final_states", "operator"]


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    summary = "Reference: exact, and in closed form for divide circuits of any size"
    return [DeviceFamily(summary=summary, create=lambda device, options: ReferenceBackend())]
