"""Finding an installed PennyLane device by name."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from qdca_core.api.plugin import InputError, choices

# A cloud device can take its credentials from the environment, so nothing about a device shows
# that it is free. Only these are known to be.
LOCAL_DEVICES = {
    *(f"default.{name}" for name in ("qubit", "mixed", "tensor", "clifford")),
    *(f"lightning.{name}" for name in ("qubit", "kokkos", "gpu", "tensor")),
    *(f"cirq.{name}" for name in ("simulator", "mixedsimulator", "qsim")),
    *("reference.qubit", "null.qubit", "braket.local.qubit", "qiskit.aer", "qiskit.basicsim"),
}


@cache
def device_class(name: str) -> Any:
    """The class that `qml.device(name)` would make, or an error that lists the installed ones."""
    installed = entry_points(group="pennylane.plugins")
    if name not in installed.names:
        raise InputError(f"PennyLane has no device {name!r}. {choices(name, installed.names)}")
    return installed[name].load()
