"""The divide step in the SVD form that QDCA compiles, written by hand in each SDK.

Each function builds the operator once, starts every direction from a state vector, and draws the
shots from the final probabilities: the quickest use of each SDK that we know. X is n x n, n a
power of two. `mode` says how the controlled powers are written:

- "diagonal": one diagonal gate for each clock qubit
- "merged": one diagonal gate for all of them
- "matrix": one dense matrix for each clock qubit
- "sparse", "merged sparse": a sparse matrix for each, or for all

With "gates" added, PennyLane gets the QFT as gates and not as a matrix.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse


class Step(NamedTuple):
    values: np.ndarray
    """A matrix, or the entries of a diagonal."""
    qubits: list[int]
    """The most significant first. Qubit 0 is the ancilla, then come the clock and the index."""


def steps(X, clock, mode):
    U, S, Vt = np.linalg.svd(X)
    size, width = 2**clock, 1 + clock + len(X).bit_length() - 1
    ticks, index = list(range(1, clock + 1)), list(range(clock + 1, width))
    phases = 2 * np.pi * S / S[0] * (1 - 2 / size)
    if mode.startswith("merged"):
        powers = [Step(np.exp(1j * np.outer(range(size), phases)).ravel(), ticks + index)]
    else:
        powers = [
            Step(np.r_[np.ones(len(S)), np.exp(1j * phases * 2**j)], [tick, *index])
            for j, tick in enumerate(reversed(ticks))
        ]
    hadamards = [Step(np.array([[1, 1], [1, -1]]) / np.sqrt(2), [tick]) for tick in ticks]
    estimate = [*hadamards, *powers, Step(np.fft.fft(np.eye(size), norm="ortho"), ticks)]
    kept = np.arange(size) / size
    turns = np.array([[kept, -np.sqrt(1 - kept**2)], [np.sqrt(1 - kept**2), kept]])
    rotation = Step(scipy.linalg.block_diag(*turns.transpose(2, 0, 1)), [*ticks, 0])
    undo = [Step(values.conj().T, qubits) for values, qubits in reversed(estimate)]
    every = [Step(Vt, index), *estimate, rotation, *undo, Step(U, index)]
    if mode == "matrix":
        every = [Step(np.diag(v) if v.ndim == 1 else v, qubits) for v, qubits in every]
    return [Step(np.ascontiguousarray(v, complex), qubits) for v, qubits in every], width


def starts(directions, width):
    states = np.zeros((len(directions), 2**width), complex)
    states[:, : directions.shape[1]] = directions / np.linalg.norm(directions, axis=1)[:, None]
    return states


def draw(states, shots):
    """Counts by outcome; the first n are the kept rows."""
    rng, weights = np.random.default_rng(7), (np.abs(s).astype(float) ** 2 for s in states)
    return np.array([rng.multinomial(shots, w / w.sum()) for w in weights])


def aer(X, directions, shots, clock, mode):
    from qiskit import QuantumCircuit
    from qiskit.circuit.library import DiagonalGate, UnitaryGate
    from qiskit_aer import AerSimulator

    operator, width = steps(X, clock, mode)
    body, batch = QuantumCircuit(width), []
    for values, qubits in operator:
        gate = UnitaryGate(values, check_input=False) if values.ndim == 2 else DiagonalGate(values)
        body.append(gate, [width - 1 - qubit for qubit in reversed(qubits)], copy=False)
    body.save_statevector()
    for state in starts(directions, width):
        batch.append(QuantumCircuit(width))
        batch[-1].set_statevector(state)
        batch[-1].compose(body, inplace=True, copy=False)
    simulator = AerSimulator(method="statevector", fusion_enable=False)
    result = simulator.run(batch, shots=1).result()
    return draw([result.get_statevector(k).data for k in range(len(batch))], shots)


def cirq_(X, directions, shots, clock, mode, qsim=False):
    import cirq
    import qsimcirq

    operator, width = steps(X, clock, mode)
    line = cirq.LineQubit.range(width)

    def gate(values):
        if values.ndim == 1:
            return cirq.DiagonalGate(np.angle(values).tolist())
        return cirq.H if len(values) == 2 else cirq.MatrixGate(values, unitary_check=False)

    circuit = cirq.Circuit(gate(v).on(*(line[q] for q in qubits)) for v, qubits in operator)
    states = starts(directions, width).astype(np.complex64)
    if qsim:
        simulator = qsimcirq.QSimSimulator(circuit_memoization_size=1)
        finals = (simulator.simulate_into_1d_array(circuit, None, line, s)[1] for s in states)
        return draw(finals, shots)
    simulator = cirq.Simulator(split_untangled_states=False)
    results = (simulator.simulate(circuit, None, line, state) for state in states)
    return draw((result.final_state_vector for result in results), shots)


def qsim(X, directions, shots, clock, mode):
    return cirq_(X, directions, shots, clock, mode, qsim=True)


def pennylane(X, directions, shots, clock, mode, device="lightning.qubit"):
    import pennylane as qml

    operator, width = steps(X, clock, mode)

    def gate(values, wires):
        if values.ndim == 2 and len(wires) == clock and wires[0] == 1 and "gates" in mode:
            fourier = qml.QFT(wires).decomposition()
            forward = values[1, 1].imag > 0
            return fourier if forward else [qml.adjoint(g, lazy=False) for g in fourier[::-1]]
        return [one_gate(values, wires)]

    def one_gate(values, wires):
        if values.ndim == 2:
            return qml.H(wires) if len(values) == 2 else qml.QubitUnitary(values, wires)
        if "sparse" in mode:
            return qml.QubitUnitary(scipy.sparse.diags(values, format="csr"), wires)
        return qml.DiagonalQubitUnitary(values, wires)

    body, index = [g for step in operator for g in gate(*step)], operator[0].qubits
    units, simulator = starts(directions, len(index)), qml.device(device, wires=width)

    def final(state):
        tape = qml.tape.QuantumScript([qml.StatePrep(state, index), *body], [qml.state()])
        return simulator.execute(tape)

    # default.qubit broadcasts over the directions; Lightning would only loop over them.
    return draw(final(units) if device == "default.qubit" else map(final, units), shots)


def default_qubit(X, directions, shots, clock, mode):
    return pennylane(X, directions, shots, clock, mode, "default.qubit")


def braket(X, directions, shots, clock, mode):
    """On the engine behind LocalSimulator, which is spared parsing matrices from OpenQASM."""
    from braket.default_simulator import gate_operations
    from braket.default_simulator.simulation_strategies.single_operation_strategy import (
        apply_operations,
    )

    operator, width = steps(X, clock, mode)
    body = [gate_operations.Unitary(qubits, values) for values, qubits in operator]
    tensors = (state.reshape((2,) * width) for state in starts(directions, width))
    return draw((apply_operations(t, width, body).ravel() for t in tensors), shots)
