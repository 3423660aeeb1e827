"""Tiles on the emulated devices: quality and price by size, then routing and speed beside peers."""

import os
import time

# First, as it keeps the AWS libraries on loopback.
from tests.conftest import SHARED

# isort: split
import numpy as np
from braket.emulation.local_emulator import LocalEmulator
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit.library import UCRYGate
from qiskit.transpiler import CouplingMap
from qiskit_ibm_runtime.fake_provider import FakeTorino

import qdca_core as qdca
from qdca_core.compare.scores import fidelity
from qdca_core.execution import SampleRequest, compile_step, open_run
from qdca_core.ir import Spectrum
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_step
from tests.devices.documents import CEPHEUS, FORTE, REAL_FILES

TILES, SHOTS, SCORING_SHOTS = 40, 100, 4000
CASES = [((16, 2), "fitted"), ((16, 4), "fitted"), ((16, 8), "fitted")]
CASES += [((16, 4), "exact"), ((16, 8), "exact")]


def table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def emulated(arn, real=False):
    calibration = f"&calibration={SHARED / REAL_FILES[arn]}" if real else ""
    return qdca.load_backend(f"braket:{arn}?emulate=true{calibration}")


def tiles(shape, compile, count):
    """Steps for random centred tiles, each with a random unit direction."""
    rng, made = np.random.default_rng(2027), []
    for _ in range(count):
        tile, direction = rng.standard_normal(shape), rng.standard_normal(shape[1])
        tile -= tile.mean(axis=0)
        step = divide_step(Spectrum.of(tile), DivideOptions(compile=compile), noisy=True)
        made.append((tile, step, direction / np.linalg.norm(direction)))
    return made


def circuit_of(backend, step, direction):
    return step.batch(compile_step(backend, step), direction[None], (0,)).circuit(0)


def error_free_share(backend, circuit):
    if hasattr(backend, "chip"):
        return backend.chip.error_free_share(backend.lower(circuit))
    return backend.program(circuit).error_free_share(backend.calibration)


def quality(backend, made):
    rng = np.random.default_rng(0)
    circuits = [circuit_of(backend, step, direction) for _, step, direction in made]
    requests = [SampleRequest(step, direction, SCORING_SHOTS) for _, step, direction in made]
    with open_run(backend, dict, 0) as runner:
        counts = np.array([samples.raw_counts[0] for samples in runner.sample(requests, rng)])
    exact = np.array([(tile @ direction) ** 2 for tile, _, direction in made])
    return [
        f"{np.median([backend.resources(circuit).two_qubit_gates for circuit in circuits]):.0f}",
        f"{np.median([error_free_share(backend, circuit) for circuit in circuits]):.0%}",
        f"{fidelity(counts, exact, rng).value:.2f}",
    ]


def by_size():
    devices = {"Forte": emulated(FORTE), "Cepheus": emulated(CEPHEUS)}
    if (SHARED / REAL_FILES[CEPHEUS]).exists():
        devices["Cepheus, real file"] = emulated(CEPHEUS, real=True)
    devices["fake_torino"] = qdca.load_backend("qiskit:fake_torino")
    cases = {case: tiles(*case, TILES) for case in CASES}
    for name, backend in devices.items():
        price = backend.tariff.quote([SHOTS] * 4).usd
        for (shape, compile), made in cases.items():
            yield [name, "{} x {}".format(*shape), compile, *quality(backend, made), f"{price:.2f}"]


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def by_hand(matrix, direction):
    """The same block encoding from Qiskit's own blocks."""
    left, values, right = np.linalg.svd(matrix)
    rows, columns = (side.bit_length() - 1 for side in matrix.shape)
    response = np.pad(values / values[0], (0, len(left) - len(values)))
    circuit = QuantumCircuit(rows + 1)
    circuit.prepare_state(direction, range(columns), normalize=True)
    circuit.unitary(right, range(columns))
    circuit.append(UCRYGate((2 * np.arccos(response)).tolist()), [rows, *range(rows)])
    circuit.unitary(left, range(rows))
    circuit.measure_all()
    return circuit


def routing():
    lattice = {"coupling_map": CouplingMap.from_grid(12, 9), "basis_gates": ["rx", "rz", "cz"]}
    backend = emulated(CEPHEUS)

    def peer(circuits):
        routed = transpile(circuits, optimization_level=3, seed_transpiler=0, **lattice)
        return np.mean([circuit.count_ops()["cz"] for circuit in routed])

    def product(made):
        circuits = (circuit_of(backend, step, direction) for _, step, direction in made)
        return np.mean([backend.resources(circuit).two_qubit_gates for circuit in circuits])

    peer([by_hand(np.eye(4), [1, 2, 3, 4])])  # it loads its plugins on first use
    for shape in ((16, 4), (16, 8), (32, 8)):
        made = tiles(shape, "exact", 8)
        gates, seconds = timed(product, made)
        peer_gates, peer_seconds = timed(peer, [by_hand(tile, d) for tile, _, d in made])
        texts = [qdca.to_qasm(tile, d, method="block-encoding") for tile, _, d in made]
        ours = [qasm3.loads(text) for text in texts]
        figures = [ours[0].count_ops()["cx"], gates, peer(ours), peer_gates, peer_gates / gates]
        figures += [seconds, peer_seconds, peer_seconds / seconds]
        yield ["{} x {}".format(*shape), *(f"{value:.3g}" for value in figures)]


def emulation():
    """Each peer gets our native circuits, and so is spared their compilation."""
    fake = FakeTorino()
    peers = [(qdca.load_backend("qiskit:fake_torino"), lambda c: fake.run(c, shots=SHOTS).result())]
    for arn in (FORTE, CEPHEUS):
        if (path := SHARED / REAL_FILES[arn]).exists():
            emulator = LocalEmulator.from_json(path.read_text())
            peers.append((emulated(arn, real=True), lambda c, e=emulator: e.run(c, shots=SHOTS)))
    for backend, peer in peers:
        first, *made = tiles((16, 4), "fitted", 5)
        peer(backend.lower(circuit_of(backend, *first[1:])))  # it sets itself up on first use
        with open_run(backend, dict, 0) as runner:
            for batch in ([first], made):
                requests = [SampleRequest(step, direction, SHOTS) for _, step, direction in batch]
                _, seconds = timed(runner.sample, requests, np.random.default_rng(0))
        circuits = [backend.lower(circuit_of(backend, step, d)) for _, step, d in made]
        theirs = (
            timed(peer, circuits)[1]
            if hasattr(backend, "chip")
            else sum(timed(peer, c)[1] for c in circuits)
        )
        figures = (1e3 * seconds / len(made), 1e3 * theirs / len(made), theirs / seconds)
        yield [backend.calibration.device, *(f"{value:.3g}" for value in figures)]


def main():
    os.environ["QISKIT_PARALLEL"] = "FALSE"  # or its CPU time would be spent in other processes
    print(f"{TILES} random centred tiles each. The price is of four circuits of {SHOTS} shots.\n")
    columns = ["Two-qubit gates", "Error-free shots", "Fidelity", "USD"]
    table(["Device", "Tile", "Compiled", *columns], by_size())
    print("8 exact tiles on a square lattice, beside Qiskit at level 3; CPU seconds.\n")
    columns = ["CZ", "Qiskit on our circuit", "Qiskit by hand", "Ratio"]
    columns += ["Seconds", "Qiskit seconds", "Ratio"]
    table(["Tile", "CX before routing", *columns], routing())
    print("Placing and emulating a fitted 16 x 4 tile, beside the vendor's emulator; CPU time.\n")
    table(["Device", "Milliseconds", "Vendor's milliseconds", "Ratio"], emulation())


if __name__ == "__main__":
    main()
