"""PennyLane backends for QDCA. Importing this package imports no SDK."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from qdca_core.api.plugin import Backend, DeviceFamily, Options, hookimpl


class LightningOptions(Options):
    """Passed to the Lightning device under the same names."""

    c_dtype: Literal["complex128", "complex64"] = Field(
        default="complex128", description="Of the amplitudes"
    )


class DeviceOptions(Options):
    """Every other option is passed to the device, as a number or true or false if it is one."""

    model_config = ConfigDict(extra="allow")

    uncapped: bool = Field(
        default=False,
        description="Allow a device not known to be local; QDCA cannot limit or record its cost",
    )


def _create_simulator(device: str, options: Options) -> Backend[Any]:
    from qdca_pennylane.simulator import SimulatorBackend

    return SimulatorBackend(device, **options.model_dump())


def _create_sampler(device: str, options: DeviceOptions) -> Backend[Any]:
    from qdca_pennylane.sampler import SamplerBackend

    return SamplerBackend(device, options)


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
