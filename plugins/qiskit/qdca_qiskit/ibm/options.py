"""What may follow the question mark in an IBM device's config string."""

from typing import Literal

from pydantic import Field

from qdca_core.api.plugin import DEFAULT_MIN_FIDELITY, Options

DEFAULT_OPTIMIZATION_LEVEL = 2

# Classes by name, as Qiskit Runtime need not be installed.
IBM_BACKEND = "qiskit_ibm_runtime:IBMBackend"
IBM_SAMPLERS = ("qiskit_ibm_runtime:SamplerV2", "qiskit_ibm_runtime.server_side:SamplerV2")
FAKE = "qiskit_ibm_runtime.fake_provider.fake_backend:FakeBackendV2"


class ChipOptions(Options):
    optimization_level: int = Field(
        DEFAULT_OPTIMIZATION_LEVEL, ge=0, le=3, description="Of Qiskit's transpiler."
    )
    min_fidelity: float = Field(
        DEFAULT_MIN_FIDELITY, ge=0, lt=1, description="The least share of error-free shots to run."
    )


class FakeOptions(ChipOptions):
    usd_per_minute: float = Field(
        96, gt=0, description="What a minute of QPU time counts as; the default is pay-as-you-go."
    )


class JobOptions(FakeOptions):
    max_cost: float | None = Field(
        None, ge=0, description="The most that one run may spend, in US dollars."
    )
    twirling: bool = Field(False, description="Twirl two-qubit gates and measurements.")
    dynamical_decoupling: bool | Literal["XX", "XpXm", "XY4"] = Field(
        False, description="Pulses on idle qubits: true for IBM's default, or a sequence's name."
    )
    timeout: float = Field(86400, ge=0, description="Seconds to wait for one job.")


class RuntimeOptions(JobOptions):
    account: str | None = Field(None, description="The name of a saved Qiskit Runtime account.")
    instance: str | None = Field(None, description="The instance to use, by CRN or name.")
