"""PennyLane backends for QDCA. Importing this package imports no SDK."""

from typing import Any

from qdca_core.api.plugin import (
    Backend,
    DeviceFamily,
    NoiseOptions,
    ObjectFamily,
    Options,
    hookimpl,
    with_noise,
)
from qdca_pennylane.devices import is_local
from qdca_pennylane.options import DeviceOptions, LightningOptions


def _create_simulator(device: str, options: NoiseOptions) -> Backend[Any]:
    from qdca_pennylane.simulator import SimulatorBackend

    return with_noise(SimulatorBackend(device, **options.for_engine()), options)


def _create_sampler(device: str, options: DeviceOptions) -> Backend[Any]:
    from qdca_pennylane.sampler import NamedDeviceBackend

    return NamedDeviceBackend(device, options)


def _adopt(device: Any, options: Options) -> Backend[Any]:
    from qdca_pennylane.sampler import OwnDeviceBackend

    return OwnDeviceBackend(device)


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    pennylane = {"pennylane": "pennylane"}
    return [
        DeviceFamily(
            summary="The Lightning simulators; lightning.qubit by default",
            create=_create_simulator,
            devices=("", "lightning.qubit", "lightning.kokkos", "lightning.gpu"),
            options=LightningOptions,
            requires={**pennylane, "pennylane_lightning": "pennylane-lightning"},
        ),
        DeviceFamily(
            summary="PennyLane's own state-vector and density-matrix simulators",
            create=_create_simulator,
            devices=("default.qubit", "default.mixed"),
            options=NoiseOptions,
            requires=pennylane,
        ),
        DeviceFamily(
            summary="Any other installed device, which gets gates and returns shots",
            create=_create_sampler,
            devices=("*",),
            options=DeviceOptions,
            requires=pennylane,
        ),
    ]


@hookimpl
def qdca_objects() -> list[ObjectFamily]:
    kinds = "pennylane.devices:Device", "pennylane.devices:LegacyDevice"
    return [ObjectFamily(types=kinds, create=_adopt, is_local=is_local)]
