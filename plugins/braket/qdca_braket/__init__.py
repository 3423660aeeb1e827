"""Amazon Braket backends for QDCA. Importing this package imports no SDK."""

from typing import Any

from qdca_braket.devices import FAMILIES
from qdca_core.api.plugin import Backend, DeviceFamily, Options, hookimpl


def _create_local(device: str, options: Options) -> Backend[Any]:
    from qdca_braket.local import LocalBackend

    return LocalBackend(device)


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    local = DeviceFamily(
        summary="Braket's local state-vector and density-matrix simulators",
        create=_create_local,
        devices=("", "braket_sv", "braket_dm"),
        requires={"braket": "amazon-braket-sdk"},
    )
    return [local, *FAMILIES]
