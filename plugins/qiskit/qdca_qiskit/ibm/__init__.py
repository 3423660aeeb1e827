"""IBM's devices and their noisy stand-ins. Importing this package imports no SDK."""

from typing import Any

from qdca_core.api.plugin import Backend, DeviceFamily, ObjectFamily
from qdca_qiskit.ibm.options import (
    FAKE,
    IBM_BACKEND,
    IBM_SAMPLERS,
    ChipOptions,
    FakeOptions,
    JobOptions,
    RuntimeOptions,
)


def _fake(device: str, options: FakeOptions) -> Backend[Any]:
    from qdca_qiskit.ibm.device import snapshot
    from qdca_qiskit.ibm.fake import FakeDevice

    return FakeDevice(snapshot(device), options)


def _runtime(device: str, options: RuntimeOptions) -> Backend[Any]:
    from qdca_qiskit.ibm.runtime import RuntimeDevice

    return RuntimeDevice(device, options)


def _adopt(given: object, options: ChipOptions) -> Backend[Any]:
    from qdca_qiskit.ibm.objects import adopt

    return adopt(given, options)


def _is_local(given: object) -> bool:
    from qdca_qiskit.ibm.objects import is_local

    return is_local(given)


OBJECTS = [
    ObjectFamily(types=types, create=_adopt, options=options, is_local=_is_local)
    for types, options in (
        (("qiskit.providers:BackendV2", "qiskit.primitives:BaseSamplerV2"), ChipOptions),
        ((FAKE,), FakeOptions),
        ((IBM_BACKEND, *IBM_SAMPLERS), JobOptions),
    )
]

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
