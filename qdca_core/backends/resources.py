"""What one divide circuit takes on a given backend."""

from typing import Any

import numpy as np

from qdca_core.backends.contract import Backend
from qdca_core.backends.sampler import RowSampler, unit_directions
from qdca_core.ir import DivideStep
from qdca_core.synthesis import Resources, divide_resources


def submitted_resources(backend: Backend[Any], step: DivideStep) -> Resources:
    """A device's own counts after routing; for any other backend, the compiler's."""
    if type(backend).resources is Backend.resources:
        return divide_resources(step)
    columns = step.matrix.shape[1]
    # A direction with no structure, so that its preparation costs what most do.
    direction = unit_directions(np.random.default_rng(0).standard_normal(columns), columns)
    circuit = step.batch(RowSampler(backend, step).body, direction, (0,)).circuit(0)
    return backend.resources(circuit) or divide_resources(step)
