"""Cirq and qsim backends for QDCA. Importing this package imports no SDK."""

from typing import Any

from qdca_cirq.options import CirqOptions, QsimOptions, SamplerOptions
from qdca_core.api.plugin import Backend, DeviceFamily, ObjectFamily, hookimpl, with_noise


def _create_cirq(device: str, options: CirqOptions) -> Backend[Any]:
    from qdca_cirq.simulator import CirqBackend

    return with_noise(CirqBackend.named(device, options.dtype), options)


def _create_qsim(device: str, options: QsimOptions) -> Backend[Any]:
    from qdca_cirq.qsim import QsimBackend

    return QsimBackend(options)


def _adopt(sampler: Any, options: SamplerOptions) -> Backend[Any]:
    from qdca_cirq.sampler import adopt

    return adopt(sampler, options)


def _is_local(sampler: Any) -> bool:
    from qdca_cirq.sampler import is_local

    return is_local(sampler)


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    return [
        DeviceFamily(
            summary="Cirq's state-vector and density-matrix simulators",
            create=_create_cirq,
            devices=("", "state_vector", "density_matrix"),
            options=CirqOptions,
            requires={"cirq": "cirq-core"},
        ),
        DeviceFamily(
            summary="The qsim simulator, in single precision",
            create=_create_qsim,
            devices=("qsim",),
            options=QsimOptions,
            requires={"cirq": "cirq-core", "qsimcirq": "qsimcirq"},
        ),
    ]


@hookimpl
def qdca_objects() -> list[ObjectFamily]:
    return [
        ObjectFamily(
            types=("cirq:Sampler",), create=_adopt, options=SamplerOptions, is_local=_is_local
        )
    ]
