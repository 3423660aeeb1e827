"""Backend `uniform`: the control whose samples say nothing about the matrix."""

import numpy as np

from qdca_core.backends.contract import Capabilities, ClosedFormBackend, Outcomes
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.registry import DeviceFamily, hookimpl
from qdca_core.backends.sampling import draw
from qdca_core.ir import Array, Batch, Circuit, DivideStep


class UniformBackend(ClosedFormBackend):
    """Keeps as many shots as the reference does, and spreads them evenly over the rows."""

    capabilities = Capabilities(shot_ceiling=ReferenceBackend.capabilities.shot_ceiling)

    def __init__(self) -> None:
        self._reference = ReferenceBackend()

    def lower(self, circuit: Circuit) -> Circuit:
        return circuit

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        rng, outcomes = np.random.default_rng(seed), 1 << len(batch.body.measure.qubits)
        return [Outcomes.from_shots(rng.integers(outcomes, size=shots)) for shots in batch.shots]

    def row_chances(self, step: DivideStep) -> Array:
        """In proportion to each row's share of the kept shots."""
        return np.ones(step.matrix.shape[0])

    def kept_counts(
        self, step: DivideStep, directions: Array, shots: tuple[int, ...], seed: int
    ) -> Array:
        rng, chances = np.random.default_rng(seed), self.row_chances(step)
        acceptance = self._reference.kept_probabilities(step, directions).sum(axis=1)
        kept = rng.binomial(shots, acceptance.clip(0, 1))
        return np.array([draw(chances, count, rng) for count in kept.tolist()])


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    summary = "Control: random rows, at the reference's acceptance rate"
    return [DeviceFamily(summary=summary, create=lambda device, options: UniformBackend())]
