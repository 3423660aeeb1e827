"""What holds for any vendor's device: its calibration, its noise on a circuit, and its prices."""

from qdca_core.devices.calibration import Calibration, Edge, edge
from qdca_core.devices.lines import placed
from qdca_core.devices.noise import (
    DEFAULT_MIN_FIDELITY,
    error_free_share,
    require_signal,
    typical_error_free_share,
)
from qdca_core.devices.pricing import Quote, Tariff, equal_shot_groups
from qdca_core.devices.regions import best_regions

__all__ = [
    "DEFAULT_MIN_FIDELITY",
    "Calibration",
    "Edge",
    "Quote",
    "Tariff",
    "best_regions",
    "edge",
    "equal_shot_groups",
    "error_free_share",
    "placed",
    "require_signal",
    "typical_error_free_share",
]
