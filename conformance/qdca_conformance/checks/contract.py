"""Tier `contract`: declarations, bit order, batches, shots and seeds."""

from dataclasses import dataclass, replace
from importlib.metadata import distributions
from typing import Self

import numpy as np

from qdca_conformance import trial as limits
from qdca_conformance.findings import ConformanceError
from qdca_conformance.formatting import circuit_text
from qdca_conformance.inputs import gaussian, mixer, unit_rows
from qdca_conformance.trial import Trial, tally
from qdca_core.backends.reference import final_probabilities
from qdca_core.errors import UnsupportedOperationError
from qdca_core.execution import planned_prices
from qdca_core.ir import CX, RY, RZ, Batch, Circuit, GlobalPhase, H, Measure, Qubits, Reset, X
from qdca_core.ir.blocks import Block

_GATES = (H(0), X(1), RY(0, 0.3), RZ(1, 0.4), CX(0, 1), GlobalPhase(0.5))


def check_capabilities(trial: Trial) -> None:
    """The declarations are usable, and leave the other checks their force."""
    declared = trial.capabilities
    ranges = {
        "precision": (0, limits.COARSEST_PRECISION),
        "max_qubits": (limits.FEWEST_QUBITS, np.inf),
        "max_shots": (max(limits.LOWEST_MAX_SHOTS, declared.min_shots), np.inf),
        "min_shots": (1, limits.HIGHEST_MIN_SHOTS),
        "shot_ceiling": (declared.min_shots, np.inf),
        "cost_per_task": (0, np.inf),
        "cost_per_shot": (0, np.inf),
        "circuits_per_task": (1, np.inf),
    }
    for name, (least, most) in ranges.items():
        if (value := getattr(declared, name)) is not None and not least <= value <= most:
            cause = "the declaration is wrong, or the backend is too limited to be checked"
            raise ConformanceError(f"capabilities.{name}", f"{least} to {most}", value, cause)
    _require_honest_prices(trial)


def _require_honest_prices(trial: Trial) -> None:
    """A task costs no less than the declared prices, and a backend declared free is free."""
    shots = tuple(map(trial.permitted, (100, 100, trial.shots)))
    batch = Batch(Circuit.measuring_all(2, H(1)), (0,), np.eye(2)[[0, 1, 0]], shots)
    with trial.backend.errors_as_failures("plan", batch):
        prices = planned_prices(trial.backend.backend, batch)
    for planned, declared in prices:
        if not planned >= declared - 1e-9:
            cause = "`plan` understates `Task.cost_usd`, or leaves it out"
            expected = f"a task of at least ${declared:g}, at the declared prices"
            raise ConformanceError(circuit_text(batch), expected, f"${planned:g}", cause)
        if planned and not declared:
            cause = "`capabilities` has neither `cost_per_task` nor `cost_per_shot`"
            expected = "a free task, as declared"
            raise ConformanceError(circuit_text(batch), expected, f"${planned:g}", cause)


def check_packages(trial: Trial) -> None:
    """The distributions whose versions are stored with results are installed."""
    for name in trial.backend.packages:
        if not is_installed(name):
            cause = "`packages` must be a tuple of distribution names, not of module names"
            raise ConformanceError("packages", "installed distributions", repr(name), cause)


def is_installed(distribution: str) -> bool:
    return any(distributions(name=distribution))


def check_accepted_gates(trial: Trial) -> None:
    """All six gates are accepted, and `Reset` if it is declared."""
    for gate in (*_GATES, *[Reset(0)] * bool(trial.capabilities.reset)):
        if not trial.backend.accepts(gate):
            raise ConformanceError(f"accepts({gate})", True, False, "its emitter is missing")


def check_lower(trial: Trial) -> None:
    """`lower` returns a circuit."""
    trial.backend.lower(Circuit.measuring_all(2, *_GATES))


@dataclass(frozen=True, eq=False)
class UnknownBlock(Block):
    """An operation that no backend can know."""

    @property
    def qubits(self) -> Qubits:
        return (0,)

    def inverse(self) -> Self:
        return self


def check_unknown_operation(trial: Trial) -> None:
    """An unknown operation raises, and is not passed over."""
    batch = Batch.single(Circuit.measuring_all(1, H(0), UnknownBlock()), trial.permitted(1))
    try:
        if trial.backend.has_jobs:  # offline, in case it would be sent
            trial.backend.lower(batch.body)
        else:
            trial.backend.run(batch, trial.seed())
        observed = "a result"
    except ConformanceError as error:
        if isinstance(error.__cause__, UnsupportedOperationError):
            return
        observed = error.failure.observed
    cause = "operations do not go through `expand`, which refuses what it does not know"
    raise ConformanceError(batch.body, UnsupportedOperationError.__name__, observed, cause)


def check_bit_order(trial: Trial) -> None:
    """X on qubit 0 of 3 reads 1."""
    trial.verify_operations(3, X(0), cause="qubit 0 is not an outcome's least significant bit")


def check_measured_qubits(trial: Trial) -> None:
    """An outcome holds the measured qubits alone, in the order asked for, row before reject."""
    cause = "outcomes do not follow `measure.qubits`, which is `row` and then `reject`"
    trial.verify(Batch.single(Circuit(3, (X(2),), Measure((2, 0)))), cause)
    trial.verify(Batch.single(Circuit(4, (X(0), X(3), H(2)), Measure((1, 3), (0,)))), cause)


def check_idle_qubits(trial: Trial) -> None:
    """A qubit that no operation touches keeps its place and reads 0."""
    cause = "the vendor leaves out qubits that no operation touches"
    trial.verify_operations(4, X(0), X(2), cause=cause)
    trial.verify_operations(2, cause=cause)


def check_wide_outcomes(trial: Trial) -> None:
    """Outcomes of more than a byte, on qubits whose numbers have two digits."""
    cause = "outcomes overflow a byte, or qubits are sorted by name, which puts 10 before 2"
    trial.needs(noisy=False)  # a noisy simulator would need a density matrix of this width
    trial.verify_operations(11, X(2), X(8), X(10), CX(10, 3), cause=cause)


def check_shot_totals(trial: Trial) -> None:
    """Each circuit gets its own shots exactly, even when they are odd or fewer than outcomes."""
    shots = tuple(map(trial.permitted, (1233, 10, 1)))
    for width in (1, 5):
        even = Circuit.measuring_all(width, *map(H, range(width)))
        trial.backend.run(Batch(even, (0,), np.eye(2)[[0, 1, 0]], shots), trial.seed())


def check_batch_order(trial: Trial) -> None:
    """Result k is that of state k, in this batch and in the next one with the same body."""
    body = Circuit.measuring_all(3, X(2))
    cause = "results are out of order, or one input state is used for several circuits"
    for order in ([1, 3, 0, 2, 2], [2, 0]):
        trial.verify(Batch(body, (0, 1), np.eye(4)[order], (0,) * len(order)), cause)


def check_batch_inputs(trial: Trial) -> None:
    """Input states land on `batch.inputs`, in that order, with their signs and phases."""
    cause = "the input state is on mirrored or sorted qubits, or has lost its signs or phases"
    trial.verify(Batch(Circuit.measuring_all(3), (2, 1, 0), np.eye(8)[[1]], (0,)), cause)
    body = Circuit.measuring_all(4, *mixer(trial.inputs, 4))
    for states in (trial.inputs.normal(size=(2, 4)), gaussian(trial.inputs, 2, 4)):
        trial.verify(Batch(body, (3, 1), unit_rows(states), (0, 0)), cause)


def check_same_seed(trial: Trial) -> None:
    """The same seed gives the same outcomes, for the least and the greatest seed too."""
    trial.needs(seedable=True)
    batch = _two_equal_circuits(trial)
    for seed in (0, (1 << 31) - 1):
        first, again = (tally(trial.backend.run(batch, seed), batch.body) for _ in range(2))
        if not np.array_equal(first, again):
            given = f"{circuit_text(batch)}\nrun twice with seed {seed}"
            cause = "`seed` does not reach the vendor's generator, or 0 is taken for no seed"
            raise ConformanceError(given, first[0], again[0], cause)


def check_fresh_samples(trial: Trial) -> None:
    """Equal circuits in a batch, and runs with other seeds, get samples of their own."""
    batch, seed = _two_equal_circuits(trial), trial.seed()
    first, other = (tally(trial.backend.run(batch, s), batch.body) for s in (seed, seed ^ 1))
    if np.allclose(first, final_probabilities(batch) * batch.shots[0], rtol=1e-3):
        return  # these are exact probabilities, which no seed changes
    # Of 100 shots or more over 32 outcomes, two honest tallies agree with a chance below 1e-20.
    for counts, cause in (
        (first[1], "each circuit of a batch restarts the generator from the same seed"),
        (other[0], "a fixed seed is used in place of `seed`, or results are cached"),
    ):
        if np.array_equal(first[0], counts):
            observed = f"the same counts twice: {counts}"
            raise ConformanceError(circuit_text(batch), "independent samples", observed, cause)


def check_declared_noise(trial: Trial) -> None:
    """A backend that declares noise shows some, since the declaration loosens other checks."""
    trial.needs(noisy=True)
    ring = (CX(0, 1), CX(1, 2), CX(2, 0))
    batch = Batch.single(Circuit.measuring_all(3, X(0), *ring * 20))
    if np.count_nonzero(counts := trial.sample(batch)) == 1:
        observed = f"one outcome in all {counts.sum():.0f} shots"
        cause = "the backend declares noisy=True and has no noise to speak of"
        raise ConformanceError(circuit_text(batch), "some stray outcomes", observed, cause)


def _two_equal_circuits(trial: Trial) -> Batch:
    """One circuit twice, with 32 outcomes that are all likely, though not equally."""
    circuit = Circuit.measuring_all(5, *(RY(qubit, 1.3 + qubit / 9) for qubit in range(5)))
    shots = trial.permitted(200)
    return replace(Batch.single(circuit), states=np.ones((2, 1)), shots=(shots, shots))
