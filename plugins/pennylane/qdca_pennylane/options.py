"""The options of the PennyLane backends."""

from typing import Literal

from pydantic import ConfigDict, Field

from qdca_core.api.plugin import NoiseOptions, Options


class LightningOptions(NoiseOptions):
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
