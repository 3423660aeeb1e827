"""Tier `divide`: whole divide circuits, through the batch path that `factor` uses."""

import numpy as np

from qdca_conformance.inputs import spectrum, unit_rows
from qdca_conformance.trial import Trial
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.sampling import marginal
from qdca_core.execution import Runner, SampleRequest
from qdca_core.ir import Array, Clock, DivideOptions, DivideStep, Spectrum, describe

_CAUSE = "a block is wrong at this size or in this combination; if a lower tier failed, start there"
_BLOCK_ENCODING = DivideOptions(method="block-encoding")


def check_block_encoding(trial: Trial) -> None:
    """A tall matrix and a wide one of low rank, neither with sides that are powers of two."""
    for shape in ((6, 3, 1.0, 0.8, 0.5), (3, 5, 1.0, 0.6)):
        _verify(trial, DivideStep.build(spectrum(trial.inputs, *shape), _BLOCK_ENCODING))


def check_tall_matrix(trial: Trial) -> None:
    """Blocks on seven qubits, past the width at which some engines change their method."""
    trial.needs(noisy=False)
    _verify(trial, DivideStep.build(spectrum(trial.inputs, 100, 3, 1.0, 0.7), _BLOCK_ENCODING))


def check_qpe(trial: Trial) -> None:
    """Phase estimation on the smallest matrix."""
    matrix = spectrum(trial.inputs, 2, 2, 1.0, 0.5)
    _verify(trial, DivideStep.build(matrix, DivideOptions(method="qpe", clock_qubits=2)))


def check_larger_qpe(trial: Trial) -> None:
    """Phase estimation on a 7 x 5 matrix with a clock of three qubits."""
    trial.needs(noisy=False)
    matrix = spectrum(trial.inputs, 7, 5, 1.0, 0.8, 0.55, 0.3)
    _verify(trial, DivideStep.build(matrix, DivideOptions(method="qpe", clock_qubits=3)))


def check_uncompiled_qpe(trial: Trial) -> None:
    """The five blocks as the paper draws them, without the compiler's rewriting."""
    step = DivideStep.build(
        spectrum(trial.inputs, 2, 2, 1.0, 0.5), DivideOptions(method="qpe", clock_qubits=2)
    )
    trial.verify(step.batch(step.body(), _directions(trial, step.matrix)[:2], (0, 0)), _CAUSE)


def check_trotter(trial: Trial) -> None:
    """Phase estimation of a product formula."""
    trial.needs(noisy=False)
    matrix = spectrum(trial.inputs, 2, 2, 1.0, 0.5)
    _verify(
        trial,
        DivideStep.build(
            matrix, DivideOptions(method="qpe", clock_qubits=2, simulation="trotter", steps=1)
        ),
    )


def check_swap(trial: Trial) -> None:
    """Phase estimation of swap steps, which are channels."""
    trial.needs(reset=True, noisy=False)
    matrix = spectrum(trial.inputs, 2, 2, 1.0, 0.5)
    step = DivideStep(matrix, Clock(0.4, np.array([0.9, -0.9])), "swap", 1)
    _verify(trial, step, _directions(trial, matrix)[:1])


def check_nothing_kept(trial: Trial) -> None:
    """A direction that the matrix sends to zero keeps no shot, beside one that keeps all."""
    matrix = Spectrum.of(np.array([[3.0, 4.0], [6.0, 8.0]]))
    _verify(trial, DivideStep.build(matrix, _BLOCK_ENCODING), np.array([[-0.8, 0.6], [0.6, 0.8]]))


def _directions(trial: Trial, matrix: Spectrum) -> Array:
    """Three directions within the matrix's reach, so that many shots are kept."""
    return unit_rows(trial.inputs.normal(size=(3, matrix.rank)) @ matrix.right.T)


def _verify(trial: Trial, step: DivideStep, directions: Array | None = None) -> None:
    """Compare the kept rows only: where the rejected shots land is the compiler's choice."""
    trial.needs_qubits(step.compiled_qubits)
    directions = _directions(trial, step.matrix) if directions is None else directions
    rows, columns = step.matrix.shape
    expected = ReferenceBackend().kept_probabilities(step, directions)
    given = [
        f"{step.method} on a {rows} x {columns} matrix, direction {k} of {len(directions)}: "
        f"{describe(direction)}"
        for k, direction in enumerate(directions)
    ]
    runners = [Runner(backend) for backend in trial.divide_backends]
    batch = step.batch(runners[0].compile(step), directions, (0,) * len(directions))
    if trial.capabilities.exact_states and step.simulation != "swap":
        for k, state in enumerate(trial.backend.states(batch)):
            # By size alone, as the compiler may change the sign of a row.
            kept = marginal(np.abs(state) ** 2, batch.body.measure.qubits)[:rows]
            trial.compare_amplitudes(np.sqrt(expected[k]), np.sqrt(kept), given[k], _CAUSE)
    for runner in runners:
        [samples] = runner.sample([SampleRequest(step, directions, trial.shots)], trial.seeds)
        for k, (chances, counts) in enumerate(zip(expected, samples.raw_counts, strict=True)):
            trial.compare_counts(
                np.append(chances, max(0, 1 - chances.sum())),
                np.append(counts, max(0, samples.shots[k] - counts.sum())),
                batch.circuit(k),
                f"{given[k]}\non {runner.backend.name}; row {rows} stands for rejected shots",
                _CAUSE,
                noun="row",
            )
