"""The options of the Cirq backends."""

from typing import Any, Literal

from pydantic import Field

from qdca_core.api.plugin import NoiseOptions, Options


class CirqOptions(NoiseOptions):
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


class SamplerOptions(Options):
    """What a `cirq.Sampler` cannot tell about itself."""

    device: Any = Field(default=None, description="A cirq.Device to place and route circuits on")
    gateset: Any = Field(default=None, description="A cirq.CompilationTargetGateset to compile to")
