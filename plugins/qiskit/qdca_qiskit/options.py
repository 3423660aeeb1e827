"""The options of backend `qiskit`."""

from typing import Literal

from pydantic import Field

from qdca_core.api.plugin import NoiseOptions


class AerOptions(NoiseOptions):
    """Passed to `AerSimulator` under the same names."""

    method: Literal["automatic", "statevector", "density_matrix"] = Field(
        default="automatic", description="automatic: a state vector, or a density matrix for resets"
    )
    precision: Literal["double", "single"] = Field(
        default="double", description="Of the amplitudes"
    )
    device: Literal["CPU", "GPU"] = Field(default="CPU", description="GPU needs qiskit-aer-gpu")
    max_parallel_threads: int = Field(default=0, ge=0, le=4096, description="0 uses every core")
    statevector_parallel_threshold: int = Field(
        default=18, ge=1, le=64, description="States of up to this many qubits use one thread"
    )
    fusion_enable: bool = Field(default=False, description="Let Aer merge neighbouring gates")
    fusion_threshold: int = Field(
        default=14, ge=1, le=64, description="The fewest qubits for fusion"
    )
    fusion_max_qubit: int = Field(
        default=5, ge=1, le=10, description="The widest gate that fusion forms"
    )
