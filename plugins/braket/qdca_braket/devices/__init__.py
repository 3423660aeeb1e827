"""Braket's QPUs and on-demand simulators, and local emulations of the QPUs."""

from typing import Any

from qdca_braket.devices.catalogue import PROFILES
from qdca_braket.devices.options import DeviceOptions
from qdca_core.api.plugin import Backend, DeviceFamily, ObjectFamily


def _create(device: str, options: DeviceOptions) -> Backend[Any]:
    if options.emulate:
        from qdca_braket.devices.emulator import EmulatedBackend

        return EmulatedBackend(device, options)
    from qdca_braket.devices.remote import RemoteBackend

    return RemoteBackend(device, options)


def _adopt(device: Any, options: DeviceOptions) -> Backend[Any]:
    from qdca_braket.devices.aws_object import adopt

    return adopt(device, options)


OBJECTS = [
    ObjectFamily(
        types=("braket.aws:AwsDevice",),
        create=_adopt,
        options=DeviceOptions,
        is_local=lambda _: True,  # it is priced and capped unless it is emulated
    )
]

FAMILIES = [
    DeviceFamily(
        summary="Devices on Amazon Braket (paid), or their local emulation",
        create=_create,
        devices=(*PROFILES, "arn:*"),
        options=DeviceOptions,
        requires={"braket": "amazon-braket-sdk"},
    )
]
