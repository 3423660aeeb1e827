"""Backend `leverage`: the control whose samples know the matrix, but not the direction."""

import numpy as np

from qdca_core.backends.registry import DeviceFamily, hookimpl
from qdca_core.backends.uniform import UniformBackend
from qdca_core.ir import Array, DivideStep


class LeverageBackend(UniformBackend):
    """Keeps as many shots as the reference does, and spreads them by the rows' leverage scores."""

    def row_chances(self, step: DivideStep) -> Array:
        scores: Array = np.einsum("ij,ij->i", step.matrix.left, step.matrix.left)
        return scores


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    summary = "Control: rows by their leverage scores, at the reference's acceptance rate"
    return [DeviceFamily(summary=summary, create=lambda device, options: LeverageBackend())]
