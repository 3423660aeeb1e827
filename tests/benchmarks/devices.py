"""The circuits of a search on the emulated devices, then routing and speed beside peers."""

import os
import runpy
import time
from functools import cache, partial
from itertools import count, islice
from types import SimpleNamespace

# First, as it keeps the AWS libraries on loopback.
from tests.conftest import SHARED

# isort: split
import numpy as np
from braket.emulation.local_emulator import LocalEmulator
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit.library import StatePreparation
from qiskit.transpiler import CouplingMap
from qiskit_ibm_runtime.fake_provider import FakeTorino

import qdca_core as qdca
from qdca_core import anchoring
from qdca_core.anchoring.synthetic import separable
from qdca_core.compare.scores import fidelity
from qdca_core.execution import Runner, SampleRequest, compile_step
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_step
from qdca_qiskit.ibm.noise import simulate
from tests.benchmarks.peers import CONTROLS, row, run_parts, table
from tests.devices.documents import CEPHEUS, FORTE, REAL_FILES

TILES, HEIGHT, SHOTS, SCORING_SHOTS = 40, 16, 100, 4000
RANKS = 3, 5, 9
by_hand = SimpleNamespace(**runpy.run_path(str(SHARED / "baselines" / "by_hand_svd.py")))


def emulated(arn, real=False):
    calibration = f"&calibration={SHARED / REAL_FILES[arn]}" if real else ""
    return qdca.load_backend(f"braket:{arn}?emulate=true{calibration}")


def searched(rank):
    """Each full tile that searches of 4,096 x 64 matrices open, with its first direction."""
    for seed in count():
        problem = anchoring.prepare(separable(4096, 64, rank, seed)[0], rank)
        found = anchoring.find_anchors(
            problem,
            Runner(qdca.load_backend("numpy")),
            options=DivideOptions(method="block-encoding"),
            tile_rows=HEIGHT,
            rng=np.random.default_rng(seed),
        )
        requests = {id(r.step): r for sent in found.submissions[::-1] for r in sent}
        for request in requests.values():
            if request.step.matrix.shape == (HEIGHT, rank - 1):
                yield request.step.matrix, request.checked()[0][0]


@cache
def tiles(rank, compile, number=TILES):
    """Each as its matrix, its step on a noisy backend, and a unit direction."""
    return [
        (matrix.dense(), divide_step(matrix, DivideOptions(compile=compile), noisy=True), direction)
        for matrix, direction in islice(searched(rank), number)
    ]


def circuit_of(backend, step, direction):
    return step.batch(compile_step(backend, step), direction[None], (0,)).circuit(0)


def error_free_share(backend, circuit):
    if hasattr(backend, "chip"):
        return backend.chip.error_free_share(backend.lower(circuit))
    return backend.program(circuit).error_free_share(backend.calibration)


def sample(backend, made, shots):
    requests = [SampleRequest(step, direction, shots) for _, step, direction in made]
    return Runner(backend).sample(requests, np.random.default_rng(0))


def score(counts, made):
    exact = np.array([(tile @ direction) ** 2 for tile, _, direction in made])
    return f"{fidelity(np.array(counts), exact, np.random.default_rng(0)).value:.2f}"


def measured(backend, made):
    circuits = [circuit_of(backend, step, direction) for _, step, direction in made]
    samples = sample(backend, made, SCORING_SHOTS)
    return [
        f"{np.median([backend.resources(circuit).two_qubit_gates for circuit in circuits]):.0f}",
        f"{np.median([error_free_share(backend, circuit) for circuit in circuits]):.0%}",
        score([each.raw_counts[0] for each in samples], made),
        score([each.counts[0] for each in samples], made),
    ]


def written_in_qiskit(chip, tile, direction):
    """The better of the peer's two forms, transpiled for the chip at level 3."""
    forms = []
    for isometry in (False, True):
        operator, columns = by_hand.body(tile, 0, isometry)
        circuit = QuantumCircuit(operator.num_qubits)
        circuit.append(StatePreparation(direction), columns)
        forms.append(circuit.compose(operator).measure_all(inplace=False))
    forms = transpile(forms, target=chip.target, optimization_level=3, seed_transpiler=0)
    native = min(forms, key=QuantumCircuit.num_nonlocal_gates)
    native.data = [item for item in native.data if item.name != "barrier"]
    return native


def measured_by_hand(chip, made):
    circuits = [written_in_qiskit(chip, tile, direction) for tile, _, direction in made]
    results = [simulate(chip, [each], SCORING_SHOTS, k)[0] for k, each in enumerate(circuits)]
    return [
        f"{np.median([circuit.num_nonlocal_gates() for circuit in circuits]):.0f}",
        f"{np.median([chip.error_free_share(circuit) for circuit in circuits]):.0%}",
        score([np.bincount(r.values, r.counts, 2 * HEIGHT)[:HEIGHT] for r in results], made),
        "",
    ]


def quality():
    columns = "Two-qubit gates", "Error-free shots", "Fidelity", "Mitigated"
    table(f"{TILES} tiles of each rank", "Device", "Rank", "Compiled", *columns)
    torino = qdca.load_backend("qiskit:fake_torino")
    devices = {"Forte": emulated(FORTE), "Cepheus": emulated(CEPHEUS)}
    devices |= {"Cepheus, real file": emulated(CEPHEUS, real=True), "fake_torino": torino}
    for rank in RANKS:
        for name, backend in devices.items():
            for compile in ("fitted", "exact"):
                row(name, rank, compile, *measured(backend, tiles(rank, compile)))
        exact = tiles(rank, "exact")
        row("fake_torino", rank, "by hand in Qiskit", *measured_by_hand(torino.chip, exact))
        for control in CONTROLS:
            samples = sample(qdca.load_backend(control), exact, SCORING_SHOTS)
            row(control, rank, "", "", "", score([each.counts[0] for each in samples], exact), "")


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def routing():
    columns = "CZ", "Qiskit on our circuit", "Qiskit by hand", "Seconds", "Qiskit seconds", "Ratio"
    table("8 exact tiles on a square lattice, beside Qiskit at level 3", "Tile", *columns)
    lattice = {"coupling_map": CouplingMap.from_grid(12, 9), "basis_gates": ["rx", "rz", "cz"]}
    backend, grid = qdca.load_backend(f"braket:{CEPHEUS}"), CouplingMap.from_grid(3, 3)

    def peer(circuits):
        routed = transpile(circuits, optimization_level=3, seed_transpiler=0, **lattice)
        return np.mean([circuit.count_ops()["cz"] for circuit in routed])

    def product(made):
        circuits = (circuit_of(backend, step, direction) for _, step, direction in made)
        return np.mean([backend.resources(circuit).two_qubit_gates for circuit in circuits])

    for rank in RANKS:
        made = tiles(rank, "exact", 8)
        gates, seconds = timed(product, made)
        written = np.mean([by_hand.two_qubit_gates(tile, d, 0, grid) for tile, _, d in made])
        ours = [qasm3.loads(qdca.to_qasm(tile, d, method="block-encoding")) for tile, _, d in made]
        peer_gates, peer_seconds = timed(peer, ours)
        figures = gates, peer_gates, written, seconds, peer_seconds, peer_seconds / seconds
        row(f"{HEIGHT} x {rank - 1}", *(f"{value:.3g}" for value in figures))


def emulation():
    """Each peer gets our native circuits, and so is spared their compilation."""
    columns = "Milliseconds", "Vendor's milliseconds", "Ratio"
    table("Placing and emulating a fitted 16 x 4 tile", "Device", *columns)
    fake = FakeTorino()
    torino = qdca.load_backend("qiskit:fake_torino")
    peers = [(torino, lambda circuits: fake.run(circuits, shots=SHOTS).result())]
    for arn in (FORTE, CEPHEUS):
        text = (SHARED / REAL_FILES[arn]).read_text()
        run = partial(LocalEmulator.from_json(text).run, shots=SHOTS)
        peers.append((emulated(arn, real=True), lambda each, run=run: list(map(run, each))))
    first, *made = tiles(5, "fitted", 5)
    for backend, peer in peers:
        # Each sets itself up on first use.
        peer([backend.lower(circuit_of(backend, *first[1:]))])
        sample(backend, [first], SHOTS)
        _, seconds = timed(sample, backend, made, SHOTS)
        _, theirs = timed(peer, [backend.lower(circuit_of(backend, *each[1:])) for each in made])
        figures = 1e3 * seconds / len(made), 1e3 * theirs / len(made), theirs / seconds
        row(backend.calibration.device, *(f"{value:.3g}" for value in figures))


if __name__ == "__main__":
    os.environ["QISKIT_PARALLEL"] = "FALSE"  # or its CPU time would be spent in other processes
    run_parts(routing, quality, emulation)  # routes are cached, so they are timed first
