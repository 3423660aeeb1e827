"""A user's own `AwsDevice` as a backend, with its session and, on DM1, its noise model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from braket.circuits.serialization import IRType

from qdca_braket.devices.catalogue import offline_profile
from qdca_braket.devices.emulator import EmulatedBackend
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import Profile, parse_capabilities
from qdca_braket.devices.program import Program
from qdca_braket.devices.remote import RemoteBackend
from qdca_braket.devices.service import Service
from qdca_braket.simulator_object import noise_rules, require_applied, with_noise_on_measure
from qdca_core.api.plugin import SAMPLE_CIRCUIT, Backend, InputError, object_name
from qdca_core.ir import Batch


def adopt(device: Any, options: DeviceOptions) -> Backend[Any]:
    try:
        profile = offline_profile(device.arn, options.calibration) if options.calibration else None
        profile = profile or parse_capabilities(device.arn, device.properties.json())
    except (ValueError, AttributeError) as error:
        raise InputError(f"cannot use {device.arn}: {error}") from error
    backend: Backend[Any]
    if options.emulate:
        backend = EmulatedBackend(device.arn, options, profile)
        backend.spec = object_name(device, (device.properties.json(), options))
    else:
        backend = AwsObject(device, options, profile)
        debiased = "?debias=true" if options.debias else ""
        backend.spec = f"braket:{profile.name}{backend.noise_name}{debiased}"
    return backend


@dataclass(frozen=True)
class _NoisyProgram(Program):
    model: Any

    def to_qasm(self) -> str:
        return str(self.model.apply(self.to_circuit()).to_ir(IRType.OPENQASM).source)


class AwsObject(RemoteBackend):
    def __init__(self, device: Any, options: DeviceOptions, profile: Profile) -> None:
        self._session, model = device.aws_session, device._noise_model
        self._model = with_noise_on_measure(model) if model else None
        self.noise_name = f" with {object_name(model, noise_rules(model))}" if model else ""
        super().__init__(device.arn, options.model_copy(update={"region": self._session.region}))
        self._adopt(profile)
        if model:
            require_applied(model, self.lower(SAMPLE_CIRCUIT))

    @property
    def identity(self) -> str:
        return super().identity + self.noise_name

    def checked_programs(self, batch: Batch) -> list[Program]:
        programs = super().checked_programs(batch)
        if self._model is None:
            return programs
        return [_NoisyProgram(p.gates, p.measured, p.verbatim, self._model) for p in programs]

    def _adopt(self, profile: Profile) -> None:
        super()._adopt(profile)
        if self._model is not None:
            self.capabilities = replace(self.capabilities, noisy=True)

    @cached_property
    def _service(self) -> Service:
        session = self._session
        own_bucket = session.default_bucket() if session._custom_default_bucket else None
        bucket = self.options.bucket or own_bucket
        return Service(self._arn, self._region, bucket, session.boto_session)
