"""What IBM's devices and their fakes share: their limits, and a job's time and price.

IBM bills QPU time, which is known only afterwards. So each job is sent with a time limit that the
service enforces, and until its usage is known it counts against the cap at that limit.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit_ibm_runtime import fake_provider

from qdca_core.api.plugin import Capabilities, InputError, choices
from qdca_qiskit.ibm.chip import Chip

# IBM's estimate of a job is 2 s + (repetition delay + circuit length) x shots, and its rule of
# thumb takes the circuit, with its reset, as 0.1 ms. A job that reaches its limit is lost.
_JOB_SECONDS, _USUAL_CIRCUIT_SECONDS, _USUAL_DELAY_SECONDS = 2, 100e-6, 250e-6
TIME_MARGIN = 2
"""A job's time limit, as a multiple of that estimate."""

SNAPSHOTS: dict[str, Any] = {
    kind.backend_name: kind
    for kind in vars(fake_provider).values()
    if isinstance(getattr(kind, "backend_name", None), str)
}


@cache
def snapshot(name: str) -> Chip:
    """The calibration of a fake backend, which ships with Qiskit Runtime."""
    if name not in SNAPSHOTS:
        raise InputError(f"qiskit has no device {name!r}. {choices(name, SNAPSHOTS)}")
    return Chip(SNAPSHOTS[name]())


def device_capabilities(chip: Chip, usd_per_minute: float, delay: float = 0) -> Capabilities:
    """Those of the device itself, with the prices of a job's expected usage."""
    usd_per_second = usd_per_minute / 60
    return Capabilities(
        noisy=True,
        seedable=False,
        max_qubits=chip.target.num_qubits,
        max_shots=100_000,
        shot_ceiling=10**6,
        cost_per_task=_JOB_SECONDS * usd_per_second,
        cost_per_shot=(_repetition_delay(chip, delay) + _USUAL_CIRCUIT_SECONDS) * usd_per_second,
        circuits_per_task=100,
        shots_per_task=10**6,
        mixed_tasks=True,
    )


def time_limit(chip: Chip, circuits: Sequence[QuantumCircuit], shots: int, delay: float) -> int:
    """The `max_execution_time`, in seconds, of a job that gives each circuit `shots`."""
    lengths = (max(_USUAL_CIRCUIT_SECONDS, c.estimate_duration(chip.target)) for c in circuits)
    per_shot = sum(_repetition_delay(chip, delay) + length for length in lengths)
    return math.ceil(TIME_MARGIN * (_JOB_SECONDS + shots * per_shot))


def _repetition_delay(chip: Chip, chosen: float) -> float:
    default = getattr(chip.backend.configuration(), "default_rep_delay", None)
    return float(chosen or default or _USUAL_DELAY_SECONDS)
