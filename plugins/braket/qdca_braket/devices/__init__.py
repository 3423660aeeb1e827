"""Braket's QPUs and on-demand simulators, and local emulations of the QPUs."""

from typing import Any

from qdca_braket.devices.catalogue import PROFILES
from qdca_braket.devices.options import DeviceOptions
from qdca_core.api.plugin import Backend, DeviceFamily


def _create(device: str, options: DeviceOptions) -> Backend[Any]:
    if options.emulate:
        from qdca_braket.devices.emulator import EmulatedBackend

        return EmulatedBackend(device, options)
    from qdca_braket.devices.remote import RemoteBackend

    return RemoteBackend(device, options)


FAMILIES = [
    DeviceFamily(
        summary="Devices on Amazon Braket (paid), or their local emulation",
        create=_create,
        devices=(*PROFILES, "arn:*"),
        options=DeviceOptions,
        requires={"braket": "amazon-braket-sdk"},
    )
]
