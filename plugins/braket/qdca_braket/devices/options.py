"""What may follow the question mark in a Braket device's config string."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from qdca_core.api.plugin import DEFAULT_MIN_FIDELITY, Options


class DeviceOptions(Options):
    max_cost: float | None = Field(
        None, ge=0, description="The most that one run may spend, in USD"
    )
    emulate: bool = Field(
        False, description="Run the native circuit here, under the device's noise, at no cost"
    )
    verbatim: bool | None = Field(
        None, description="Send native gates on chosen qubits; the default where a device can"
    )
    debias: bool = Field(
        False, description="Use IonQ's debiasing, which needs 2,500 shots a circuit"
    )
    calibration: Path | None = Field(
        None, description="The device's capability JSON, in place of the built-in profile"
    )
    min_fidelity: float = Field(
        DEFAULT_MIN_FIDELITY, ge=0, lt=1, description="The least share of error-free shots to run"
    )
    max_gates: int | None = Field(
        None, ge=1, description="The device's limit on gates per circuit, if not the known one"
    )
    timeout: float = Field(
        432_000, ge=0, description="Seconds to wait for a task; a rerun collects it later"
    )
    bucket: str | None = Field(
        None, min_length=3, description="The S3 bucket for results, if not Braket's default one"
    )
    region: str = Field(
        "us-east-1",
        pattern=r"^[a-z]+(-[a-z]+)+-\d+$",
        description="Where to run a device whose ARN names no region (SV1, DM1)",
    )

    @model_validator(mode="after")
    def _emulation_is_verbatim(self) -> Self:
        if self.emulate and self.verbatim is False:
            raise ValueError("only native circuits can be emulated, so drop verbatim=false")
        return self
