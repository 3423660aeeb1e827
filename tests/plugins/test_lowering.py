"""`lower` gives a circuit that the vendor's SDK runs, draws and measures rightly without QDCA."""

import numpy as np
import pytest
from scipy.stats import binomtest, unitary_group

from qdca_core import ir
from qdca_core.backends.reference.simulator import final_probabilities
from qdca_core.backends.registry import load_backend
from qdca_core.backends.sampling import marginal
from qdca_core.synthesis import compile_divide

SHOTS = 4000


def as_integers(bits):
    return np.asarray(bits, int) @ (1 << np.arange(np.shape(bits)[1]))


def on_aer(circuit, mixed):
    from qiskit_aer import AerSimulator

    assert "row" in str(circuit.draw("text"))
    simulator = AerSimulator(method="density_matrix" if mixed else "statevector")
    shots = simulator.run(circuit, shots=SHOTS, memory=True, seed_simulator=1).result()
    return [int(bits.replace(" ", ""), 2) for bits in shots.get_memory()]


def on_cirq(circuit, mixed, simulator=None):
    import cirq

    assert "row" in str(circuit)
    if mixed:  # `run` would repeat a circuit with resets for every shot
        step = list(cirq.DensityMatrixSimulator().simulate_moment_steps(circuit[:-1]))[-1]
        read = step.sample_measurement_ops(list(circuit[-1]), SHOTS, seed=1)
    else:
        read = (simulator or cirq.Simulator(seed=1)).run(circuit, repetitions=SHOTS).measurements
    return as_integers(np.hstack([read["row"][:, ::-1], read["reject"][:, ::-1]]))


def on_qsim(circuit, mixed):
    import qsimcirq

    return on_cirq(circuit, mixed, qsimcirq.QSimSimulator(seed=1))


def on_pennylane(tape, mixed):
    import pennylane as qml

    assert "Sample" in tape.draw()
    device = qml.device("default.mixed" if mixed else "lightning.qubit", seed=1)
    return as_integers(qml.execute([tape.copy(shots=SHOTS)], device)[0])


def on_braket(circuit, mixed):
    from braket.devices import LocalSimulator

    assert "q0" in str(circuit)
    simulator = LocalSimulator("braket_dm" if mixed else "braket_sv")
    return as_integers(simulator.run(circuit, shots=SHOTS).result().measurements)


RUNNERS = {
    "qiskit": on_aer,
    "cirq": on_cirq,
    "cirq:qsim": on_qsim,
    "pennylane": on_pennylane,
    "braket": on_braket,
}


def divide_circuit(backend, **options):
    rng = np.random.default_rng(0)
    step = ir.DivideStep.build(ir.Spectrum.of(rng.random((5, 3))), ir.DivideOptions(**options))
    body = compile_divide(step, backend.accepts)
    return step.batch(body, np.array([[0.6, 0.0, 0.8]]), (0,)).circuit(0)


def scattered_circuit(backend):
    """Blocks on unsorted qubits, one idle qubit that is measured and one busy one that is not."""
    first, second = unitary_group.rvs(4, size=2, random_state=0)
    operations = (
        ir.Unitary((3, 0), first),
        ir.GlobalPhase(0.4),
        ir.H(4),
        ir.Controlled(4, ir.Unitary((1, 3), second)),
        ir.MultiplexedRotation("y", 1, (4, 0), np.array([0.1, 1.2, 2.3, -0.7])),
        ir.QFT((3, 1, 0)),
    )
    return ir.Circuit(5, operations, ir.Measure((3, 0), (2, 1)))


CIRCUITS = {
    "qpe": lambda backend: divide_circuit(backend, clock_qubits=3),
    "block encoding": lambda backend: divide_circuit(backend, method="block-encoding"),
    "scattered": scattered_circuit,
}


def assert_follows(shots, circuit):
    chances = marginal(final_probabilities(ir.Batch.single(circuit))[0], circuit.measure.qubits)
    counts = np.bincount(shots, minlength=len(chances))
    for outcome, (count, chance) in enumerate(zip(counts, chances.clip(0, 1), strict=True)):
        assert binomtest(count, SHOTS, chance).pvalue > 1e-10, (outcome, count, chance * SHOTS)


@pytest.mark.parametrize("name", CIRCUITS)
@pytest.mark.parametrize("spec", RUNNERS)
def test_the_vendor_alone_samples_the_lowered_circuit(spec, name):
    backend = load_backend(spec)
    circuit = CIRCUITS[name](backend)
    assert_follows(RUNNERS[spec](backend.lower(circuit), mixed=False), circuit)


@pytest.mark.parametrize("spec", ["qiskit", "cirq", "pennylane", "braket"])
def test_a_lowered_reset_leaves_a_mixed_state(spec):
    operations = (ir.RY(0, 2.0), ir.CX(0, 1), ir.Reset(0), ir.H(1))
    circuit = ir.Circuit(2, operations, ir.Measure((0,), (1,)))
    assert_follows(RUNNERS[spec](load_backend(spec).lower(circuit), mixed=True), circuit)
