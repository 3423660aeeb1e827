"""Cirq and qsim backends for QDCA. Importing this package imports no SDK."""

from typing import Any, Literal

from pydantic import Field

from qdca_core.api.plugin import Backend, DeviceFamily, Options, hookimpl


class CirqOptions(Options):
    """Passed to Cirq's simulators under the same names."""

    dtype: Literal["complex128", "complex64"] = Field(
        default="complex128", description="Of the amplitudes"
    )


class QsimOptions(Options):
    """Passed to `QSimOptions` under the same names."""

    cpu_threads: int = Field(
        default=1, ge=1, le=4096, description="More pay off from about 20 qubits"
    )
    max_fused_gate_size: int = Field(
        default=2, ge=2, le=6, description="The widest gate that qsim forms"
    )
    use_gpu: bool = Field(default=False, description="Needs a GPU build of qsim")


def _create_cirq(device: str, options: CirqOptions) -> Backend[Any]:
    from qdca_cirq.simulator import CirqBackend

    return CirqBackend(device, options)


def _create_qsim(device: str, options: QsimOptions) -> Backend[Any]:
    from qdca_cirq.qsim import QsimBackend

    return QsimBackend(options)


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
