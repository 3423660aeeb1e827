"""The reference as a backend: the simulator for circuits, the closed form for divide steps."""

import numpy as np

from qdca_core.backends.contract import Capabilities, ClosedFormBackend, Outcomes
from qdca_core.backends.reference.simulator import final_probabilities, final_states
from qdca_core.backends.sampling import draw, draw_outcomes, marginal
from qdca_core.ir import Array, Batch, Circuit, DivideStep, FittedStep, Operation


class ReferenceBackend(ClosedFormBackend):
    """Runs any IR circuit as it is."""

    capabilities = Capabilities(exact_states=True, reset=True, shot_ceiling=10**15)

    def accepts(self, operation: Operation) -> bool:
        return True

    def lower(self, circuit: Circuit) -> Circuit:
        return circuit

    def states(self, batch: Batch) -> Array:
        return final_states(batch)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        rng, measured = np.random.default_rng(seed), batch.body.measure.qubits
        return [
            draw_outcomes(probabilities, measured, shots, rng)
            for probabilities, shots in zip(final_probabilities(batch), batch.shots, strict=True)
        ]

    def kept_amplitudes(self, step: DivideStep, directions: Array) -> Array:
        """U f(S) V^T b for each unit direction b: what exact simulation keeps, with no state."""
        if isinstance(step, FittedStep):
            return np.asarray(directions @ step.operator.T)
        return np.asarray((directions @ step.matrix.right * step.response) @ step.matrix.left.T)

    def kept_probabilities(self, step: DivideStep, directions: Array) -> Array:
        """The chance that a shot is kept and reads each row, as (len(directions), n)."""
        if step.simulation == "exact":
            amplitudes = self.kept_amplitudes(step, directions)
            amplitudes = np.abs(amplitudes) if np.iscomplexobj(amplitudes) else amplitudes
            squared: Array = np.square(amplitudes, out=amplitudes)
            return squared
        body, rows = step.body(), step.matrix.shape[0]
        batches = (step.batch(body, direction[None], (0,)) for direction in directions)
        measured = body.measure.qubits
        return np.array([marginal(final_probabilities(b)[0], measured)[:rows] for b in batches])

    def kept_counts(
        self, step: DivideStep, directions: Array, shots: tuple[int, ...], seed: int
    ) -> Array:
        rng, probabilities = np.random.default_rng(seed), self.kept_probabilities(step, directions)
        kept = rng.binomial(shots, probabilities.sum(axis=1).clip(0, 1)).tolist()
        return np.array([draw(p, count, rng) for p, count in zip(probabilities, kept, strict=True)])
