"""Finding an installed PennyLane device by name, and what is known about one."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from qdca_core.api.plugin import InputError, choices, imported_class

# A cloud device can take its credentials from the environment, so nothing about a device shows
# that it is free. Only these are known to be.
LOCAL_DEVICES = {
    *(f"default.{name}" for name in ("qubit", "mixed", "tensor", "clifford")),
    *(f"lightning.{name}" for name in ("qubit", "kokkos", "gpu", "tensor")),
    *(f"cirq.{name}" for name in ("simulator", "mixedsimulator", "qsim")),
    *("reference.qubit", "null.qubit", "braket.local.qubit", "qiskit.aer", "qiskit.basicsim"),
}
_NOISE_FREE = {
    "default.qubit",
    "default.mixed",
    "lightning.qubit",
    "lightning.kokkos",
    "lightning.gpu",
}


@cache
def _installed() -> EntryPoints:
    return entry_points(group="pennylane.plugins")


@cache
def device_class(name: str) -> Any:
    """The class that `qml.device(name)` would make, or an error that lists the installed ones."""
    installed = _installed()
    if name not in installed.names:
        raise InputError(f"PennyLane has no device {name!r}. {choices(name, installed.names)}")
    return installed[name].load()


def is_local(device: Any) -> bool:
    """Whether it is one of LOCAL_DEVICES, under any transforms such as `qml.add_noise`."""
    kind = type(device)
    if kind.__name__ == "TransformedDevice" and kind.__module__.startswith("pennylane."):
        return is_local(device.original_device)
    if kind is imported_class("pennylane.devices:LegacyDeviceFacade"):
        return is_local(device.target_device)
    return _is_one_of(LOCAL_DEVICES, device)


def is_ideal(device: Any) -> bool:
    return _is_one_of(_NOISE_FREE, device) and not getattr(device, "readout_err", None)


def _is_one_of(names: set[str], device: Any) -> bool:
    """By its exact class, as a subclass may send its circuits anywhere."""
    points = (point for point in _installed() if point.name in names)
    return any(type(device) is imported_class(point.value) for point in points)
