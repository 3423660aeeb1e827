"""IBM's devices and their noisy stand-ins. Importing this package imports no SDK."""

from typing import Any

from pydantic import Field

from qdca_core.api.plugin import Backend, DeviceFamily, Options


class FakeOptions(Options):
    min_fidelity: float = Field(
        0.02, ge=0, lt=1, description="Refuse circuits whose estimated fidelity is lower."
    )


class RuntimeOptions(FakeOptions):
    max_cost: float | None = Field(
        None, ge=0, description="The most that one run may spend, in US dollars."
    )
    usd_per_minute: float = Field(
        96, gt=0, description="What a minute of QPU time counts as; the default is pay-as-you-go."
    )
    timeout: float = Field(86400, ge=0, description="Seconds to wait for one job.")
    account: str | None = Field(None, description="The name of a saved Qiskit Runtime account.")
    instance: str | None = Field(None, description="The instance to use, by CRN or name.")


def _fake(device: str, options: FakeOptions) -> Backend[Any]:
    from qdca_qiskit.ibm.fake import FakeDevice

    return FakeDevice(device, options)


def _runtime(device: str, options: RuntimeOptions) -> Backend[Any]:
    from qdca_qiskit.ibm.runtime import RuntimeDevice

    return RuntimeDevice(device, options)


_RUNTIME = {"qiskit": "qiskit", "qiskit_ibm_runtime": "qiskit-ibm-runtime"}

FAMILIES = [
    DeviceFamily(
        summary="An IBM device's layout and noise, simulated locally (fake_torino, ...)",
        create=_fake,
        devices=("fake_*",),
        options=FakeOptions,
        requires={**_RUNTIME, "qiskit_aer": "qiskit-aer"},
    ),
    DeviceFamily(
        summary="An IBM device through Qiskit Runtime; uses your account's QPU time",
        create=_runtime,
        devices=("ibm_*",),
        options=RuntimeOptions,
        requires=_RUNTIME,
    ),
]
