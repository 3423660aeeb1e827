"""One noise model for every vendor's density-matrix engine, set from the config string."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from qdca_core import devices, ir
from qdca_core.backends.channels import PAULIS, NoisyGate, fused_channels, with_readout_flips
from qdca_core.backends.config import Options
from qdca_core.backends.contract import Backend, Native, Outcomes
from qdca_core.backends.engine import EngineBackend
from qdca_core.backends.sampling import draw_outcomes
from qdca_core.errors import InputError, TooLargeError
from qdca_core.ir import Array, Batch, Circuit
from qdca_core.synthesis import divide_resources, expand

_MOST_QUBITS = 11
# The limit on (two-qubit gates) x (entries of the density matrix): about a minute on the slowest
# engine. Below _CHEAPEST qubits, Python's overhead sets the time of a gate.
_MOST_WORK, _CHEAPEST = 2**28, 6

_HADAMARD = (PAULIS[1] + PAULIS[3]) / np.sqrt(2)
_CX = np.eye(4)[[0, 3, 2, 1]]  # the control is the low bit


class NoiseOptions(Options):
    """Base of the options of a simulator that has a density-matrix engine."""

    two_qubit_error: float | None = Field(
        default=None, ge=0, le=0.75, description="Average infidelity of each CX (depolarizing)"
    )
    one_qubit_error: float | None = Field(
        default=None, ge=0, le=0.5, description="The same for each merged one-qubit gate"
    )
    readout_error: float | None = Field(
        default=None, ge=0, le=0.5, description="The chance that a measured bit flips"
    )
    min_fidelity: float = Field(
        default=devices.DEFAULT_MIN_FIDELITY,
        ge=0,
        lt=1,
        description="With noise, refuse circuits with a smaller share of error-free shots",
    )

    def for_engine(self) -> dict[str, Any]:
        """The options that a subclass adds."""
        return self.model_dump(exclude=set(NoiseOptions.model_fields))


def with_noise(engine: EngineBackend[Native], options: NoiseOptions) -> Backend[Native]:
    """`engine` under the noise that `options` give.

    A rate of 0 counts as given, so that a sweep from 0 runs the same circuits at every point.
    """
    rates = options.two_qubit_error, options.one_qubit_error, options.readout_error
    return engine if rates == (None, None, None) else NoisySimulator(engine, options)


class NoisySimulator(Backend[Native]):
    """All-to-all CX and one-qubit gates, each followed by depolarizing noise."""

    calibration: devices.Calibration
    noise_description = "simulated: depolarizing gates and readout flips, at the rates given"

    def __init__(self, engine: EngineBackend[Native], options: NoiseOptions) -> None:
        if not engine.capabilities.reset:
            raise InputError(
                "noise needs a density matrix, and a state-vector engine was named; "
                "leave the engine out, and the plugin picks one"
            )
        self._engine, self.packages = engine, engine.packages
        self.capabilities = replace(
            engine.capabilities, noisy=True, exact_states=False, max_qubits=_MOST_QUBITS
        )
        self.min_fidelity = options.min_fidelity
        self.calibration = devices.Calibration.uniform(
            "the noisy simulator",
            range(_MOST_QUBITS),
            one_qubit=options.one_qubit_error or 0,
            two_qubit=options.two_qubit_error or 0,
            readout=options.readout_error or 0,
        )

    def admit(self, step: ir.DivideStep) -> None:
        super().admit(step)
        size = divide_resources(step)
        if size.two_qubit_gates > (most := _MOST_WORK // 4 ** max(size.qubits, _CHEAPEST)):
            raise TooLargeError(
                f"the circuit has {size.two_qubit_gates:,} two-qubit gates, and with noise on "
                f"{size.qubits} qubits {self.name} takes at most {most:,}; try a smaller matrix "
                "or method 'block-encoding'"
            )

    def lower(self, circuit: Circuit) -> Native:
        gates = tuple(expand(circuit.operations, self.accepts))
        return self._engine.lower(replace(circuit, operations=gates))

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        # Each channel is on two qubits, so a lone qubit gets an idle partner.
        width, measured = max(2, batch.body.num_qubits), batch.body.measure.qubits
        if width > _MOST_QUBITS:
            raise TooLargeError(f"with noise, the limit is {_MOST_QUBITS} qubits, not {width}")
        rng, body = np.random.default_rng(seed), list(expand(batch.body.operations, self.accepts))
        flips, results = dict.fromkeys(measured, self.calibration.median_readout_error), []
        for k, shots in enumerate(batch.shots):
            gates = self._noisy_gates([*expand(batch.preparation(k), self.accepts), *body])
            channels = [self._engine.channel(*c) for c in fused_channels(gates, width)]
            ideal_readout = self._engine.mixed_probabilities(channels, width).clip(0)
            read = with_readout_flips(ideal_readout, flips)
            results.append(draw_outcomes(read, measured, shots, rng))
        return results

    def _noisy_gates(self, gates: Iterable[ir.Operation]) -> Iterator[NoisyGate]:
        """One-qubit gates in a row count as one, as a device would run them."""
        in_a_run: set[int] = set()
        for gate in gates:
            if isinstance(gate, ir.Reset):
                yield NoisyGate(None, gate.qubits, 0)
                in_a_run -= {gate.target}
            elif isinstance(gate, ir.CX):
                yield NoisyGate(_CX, gate.qubits, self.calibration.pauli_error(gate.qubits))
                in_a_run -= {*gate.qubits}
            elif gate.qubits:
                merged = gate.qubits[0] in in_a_run
                error = 0 if merged else self.calibration.pauli_error(gate.qubits)
                yield NoisyGate(_matrix(gate), gate.qubits, error)
                in_a_run.add(gate.qubits[0])


def _matrix(gate: ir.Operation) -> Array:
    if isinstance(gate, ir.RY | ir.RZ):
        axis = PAULIS[2 if isinstance(gate, ir.RY) else 3]
        matrix: Array = np.cos(gate.angle / 2) * PAULIS[0] - 1j * np.sin(gate.angle / 2) * axis
        return matrix
    return np.asarray(_HADAMARD if isinstance(gate, ir.H) else PAULIS[1])
