"""Amazon Braket backends for QDCA. Importing this package imports no SDK."""

from typing import Any

from qdca_braket.devices import FAMILIES, OBJECTS
from qdca_core.api.plugin import (
    Backend,
    DeviceFamily,
    NoiseOptions,
    ObjectFamily,
    Options,
    hookimpl,
    with_noise,
)


def _create_local(device: str, options: NoiseOptions) -> Backend[Any]:
    from qdca_braket.local import LocalBackend

    return with_noise(LocalBackend(device), options)


def _adopt(simulator: Any, options: Options) -> Backend[Any]:
    from qdca_braket.simulator_object import adopt

    return adopt(simulator)


def _is_local(simulator: Any) -> bool:
    from qdca_braket.simulator_object import is_local

    return is_local(simulator)


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    local = DeviceFamily(
        summary="Braket's local state-vector and density-matrix simulators",
        create=_create_local,
        devices=("", "braket_sv", "braket_dm"),
        options=NoiseOptions,
        requires={"braket": "amazon-braket-sdk"},
    )
    return [local, *FAMILIES]


@hookimpl
def qdca_objects() -> list[ObjectFamily]:
    local = ObjectFamily(
        types=("braket.devices:LocalSimulator",), create=_adopt, is_local=_is_local
    )
    return [local, *OBJECTS]
