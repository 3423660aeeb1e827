"""What a check is given: a backend on one route, and the means to hold it to the reference."""

from dataclasses import replace
from typing import Any

import numpy as np

from qdca_conformance.findings import ConformanceError, NotApplicableError
from qdca_conformance.formatting import circuit_text, diagnosis, side_by_side
from qdca_conformance.noise import allowed_distance
from qdca_conformance.probe import ClosedFormProbe, Probe
from qdca_conformance.report import Distance
from qdca_conformance.statistics import Frequencies
from qdca_core.backends.contract import Backend, Outcomes
from qdca_core.backends.reference import final_probabilities, final_states
from qdca_core.backends.sampling import marginal
from qdca_core.ir import Array, Batch, Circuit, Operation

# Whatever a backend declares is clamped to these, so that no declaration can blunt a check.
FINEST_PRECISION = 1e-12  # the reference's own
COARSEST_PRECISION = 1e-4
FEWEST_QUBITS = 5
LOWEST_MAX_SHOTS = 100
HIGHEST_MIN_SHOTS = 10_000

SHOTS = 4000
NOISY_SHOTS = 1000


class Trial:
    """One check's use of a backend. All its tests together fail falsely with chance `risk`."""

    def __init__(self, probe: Probe, risk: float, inputs_seed: int, shots_seed: list[int]) -> None:
        self.backend, self.capabilities = probe, probe.capabilities
        self.inputs = np.random.default_rng(inputs_seed)
        """For building circuits, which are the same in every run."""
        self.seeds = np.random.default_rng(shots_seed)
        """For the backend's seeds, which follow the run's."""
        self.distance: Distance | None = None
        """On a noisy backend, the largest distance so far."""
        self._risk, self._tests = risk, 0

    @property
    def tolerance(self) -> float:
        """The error allowed in an amplitude."""
        return min(max(FINEST_PRECISION, self.capabilities.precision), COARSEST_PRECISION)

    @property
    def shots(self) -> int:
        """How many shots a distribution is judged on."""
        wanted = NOISY_SHOTS if self.capabilities.noisy else SHOTS
        return max(wanted, min(self.capabilities.min_shots, HIGHEST_MIN_SHOTS))

    @property
    def divide_backends(self) -> list[Backend[Any]]:
        """Each way in which the backend can run a divide step."""
        closed_form = self.backend.runner.closed_form
        if self.backend.route == "native" and closed_form:
            return [self.backend, ClosedFormProbe(self.backend, closed_form)]
        return [self.backend]

    def seed(self) -> int:
        return int(self.seeds.integers(1 << 31))

    def permitted(self, shots: int) -> int:
        """The nearest number of shots that one circuit may have."""
        limits = self.capabilities
        most = max(limits.max_shots or shots, LOWEST_MAX_SHOTS)
        return max(min(shots, most), min(limits.min_shots, HIGHEST_MIN_SHOTS))

    def needs(self, **declared: bool) -> None:
        """Skip the check unless the backend declares these capabilities."""
        for name, value in declared.items():
            if bool(getattr(self.capabilities, name)) != value:
                raise NotApplicableError(f"declares {name}={not value}")

    def needs_qubits(self, count: int) -> None:
        """Skip the check if the backend declares fewer qubits than this."""
        limit = self.capabilities.max_qubits
        if limit is not None and count > max(limit, FEWEST_QUBITS):
            raise NotApplicableError(f"declares max_qubits={limit}, and {count} are needed")

    def verify_operations(self, width: int, *operations: Operation, cause: str) -> None:
        """`verify` for one circuit that measures all of its `width` qubits."""
        self.verify(Batch.single(Circuit.measuring_all(width, *operations)), cause)

    def verify(self, batch: Batch, cause: str, *, pure: bool = True) -> None:
        """Hold the exact states, if offered, and the samples to the reference's.

        `cause` is what usually lies behind a failure. A circuit that resets is not `pure`.
        """
        self.needs_qubits(batch.body.num_qubits)
        if self.backend.route == "native" and not self.backend.has_jobs:
            self.backend.lower(batch.circuit(0))  # a simulator's `run` may well bypass it
        if pure and self.capabilities.exact_states:
            states = zip(final_states(batch), self.backend.states(batch), strict=True)
            for k, (expected, observed) in enumerate(states):
                self.compare_amplitudes(expected, observed, circuit_text(batch, k), cause)
        samples = zip(final_probabilities(batch), self.sample(batch), strict=True)
        for k, (probabilities, counts) in enumerate(samples):
            expected = marginal(probabilities, batch.body.measure.qubits)
            self.compare_counts(expected, counts, batch.circuit(k), circuit_text(batch, k), cause)

    def sample(self, batch: Batch) -> Array:
        """Counts, as (circuits, outcomes). A low `max_shots` only means more circuits."""
        each = self.permitted(self.shots)
        copies = -(-self.shots // each)
        states = np.repeat(batch.states, copies, axis=0)
        repeated = replace(batch, states=states, shots=(each,) * len(states))
        counts = tally(self.backend.run(repeated, self.seed()), batch.body)
        summed: Array = counts.reshape(len(batch), copies, -1).sum(axis=1)
        return summed

    def compare_amplitudes(self, expected: Array, observed: Array, given: str, cause: str) -> None:
        error = np.nan_to_num(np.abs(observed - expected), nan=np.inf)
        if error.max() <= self.tolerance:
            return
        digits = 4 if error.max() > 1e-2 else 15
        wanted, got = side_by_side("amplitude", expected, observed, error, digits)
        if error.max() < COARSEST_PRECISION:
            cause = f"the declared precision is too fine, or {cause}"
        raise ConformanceError(
            given,
            f"{wanted} (within {self.tolerance:g})",
            f"{got} (from `states`, off by up to {error.max():.2g})",
            diagnosis(expected, observed) or cause,
        )

    def compare_counts(
        self,
        expected: Array,
        counts: Array,
        circuit: Circuit,
        given: str,
        cause: str,
        noun: str = "outcome",
    ) -> None:
        """Test that `counts`, sampled from `circuit`, follow the probabilities `expected`."""
        self._tests += 1
        # These shares sum to less than 1 however many tests follow.
        frequencies = Frequencies.of(counts, self._risk / (self._tests * (self._tests + 1)))
        if self.capabilities.noisy:
            estimate, low, high = frequencies.distance(expected)
            allowed = allowed_distance(circuit)
            distance = Distance(estimate=estimate, low=low, high=high, allowed=allowed)
            refuted, remark = low > allowed, f"; {distance}, and noise explains {allowed:.3f}"
            if refuted or self.distance is None or estimate > self.distance.estimate:
                self.distance = distance
            deviations = np.abs(frequencies.seen - expected)
        else:
            # An outcome may gather any number of amplitudes, each with its own error.
            slack = self.tolerance * 2 ** (circuit.num_qubits / 2)
            deviations = frequencies.excess(expected, slack)
            refuted, remark = deviations.max() > 0, ""
        if refuted:
            wanted, got = side_by_side(noun, expected.round(12), frequencies.seen, deviations)
            got += f" (shares of {counts.sum():.0f} shots{remark})"
            raise ConformanceError(
                given, wanted, got, diagnosis(expected, frequencies.seen) or cause
            )


def tally(results: list[Outcomes], circuit: Circuit) -> Array:
    """Dense counts, as (circuits, outcomes)."""
    size = 1 << len(circuit.measure.qubits)
    return np.array([np.bincount(r.values.astype(int), r.counts, size) for r in results])
