"""What holds for any vendor's device: its calibration, its noise on a circuit, and its prices."""

from qdca_core.devices.calibration import Calibration, Edge, edge
from qdca_core.devices.lines import placed
from qdca_core.devices.noise import (
    DEFAULT_MIN_FIDELITY,
    error_free_share,
    require_signal,
    typical_error_free_share,
)
from qdca_core.devices.pricing import Quote, Tariff
from qdca_core.devices.regions import best_regions
from qdca_core.devices.rotations import Rotation
from qdca_core.devices.routing import Segment, as_batch, route

__all__ = [
    "DEFAULT_MIN_FIDELITY",
    "Calibration",
    "Edge",
    "Quote",
    "Rotation",
    "Segment",
    "Tariff",
    "as_batch",
    "best_regions",
    "edge",
    "error_free_share",
    "placed",
    "require_signal",
    "route",
    "typical_error_free_share",
]
