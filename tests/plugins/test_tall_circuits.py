"""A tall matrix lowers to small dense pieces also where a vendor has no controlled matrix."""

import numpy as np
from qiskit_aer import AerSimulator

import qdca_core as qdca


def test_qiskits_own_circuit_is_small_and_right():
    X, direction = np.random.default_rng(0).random((1500, 3)), np.array([1, -2, 0.5])
    circuit = qdca.circuit(X, direction, "qiskit", method="block-encoding")
    assert max(len(item.qubits) for item in circuit.data if item.name == "unitary") <= 7
    circuit.remove_final_measurements()
    circuit.save_statevector()
    state = AerSimulator().run(circuit).result().get_statevector()
    kept = state.probabilities()[: len(X)]
    assert np.allclose(kept / kept.sum(), (X @ direction) ** 2 / np.sum((X @ direction) ** 2))


def test_pennylanes_drawing_does_not_list_every_matrix(cli, tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((16, 4)))
    done = cli("circuit", tmp_path / "x.npy", "--backend", "pennylane")
    assert "Sample" in done.out
    assert "M0 =" not in done.out
