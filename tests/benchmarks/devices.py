"""Tiles on the emulated devices: quality and price by size, then routing and speed beside peers."""

import os
import runpy
import time
from functools import partial

# First, as it keeps the AWS libraries on loopback.
from tests.conftest import SHARED

# isort: split
import numpy as np
from braket.emulation.local_emulator import LocalEmulator
from qiskit import qasm3, transpile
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


def routing():
    lattice = {"coupling_map": CouplingMap.from_grid(12, 9), "basis_gates": ["rx", "rz", "cz"]}
    backend = qdca.load_backend(f"braket:{CEPHEUS}?verbatim=true&min_fidelity=0")
    by_hand = runpy.run_path(str(SHARED / "baselines" / "by_hand_svd.py"))["two_qubit_gates"]

    def peer(circuits):
        routed = transpile(circuits, optimization_level=3, seed_transpiler=0, **lattice)
        return np.mean([circuit.count_ops()["cz"] for circuit in routed])

    def product(made):
        circuits = (circuit_of(backend, step, direction) for _, step, direction in made)
        return np.mean([backend.resources(circuit).two_qubit_gates for circuit in circuits])

    for shape in ((16, 4), (16, 8), (32, 8)):
        made = tiles(shape, "exact", 8)
        gates, seconds = timed(product, made)
        written = np.mean([by_hand(tile, d, 0, CouplingMap.from_grid(3, 3)) for tile, _, d in made])
        ours = [qasm3.loads(qdca.to_qasm(tile, d, method="block-encoding")) for tile, _, d in made]
        peer_gates, peer_seconds = timed(peer, ours)
        figures = [ours[0].count_ops()["cx"], gates, peer_gates, written]
        figures += [seconds, peer_seconds, peer_seconds / seconds]
        yield ["{} x {}".format(*shape), *(f"{value:.3g}" for value in figures)]


def emulation():
    """Each peer gets our native circuits, and so is spared their compilation."""
    fake = FakeTorino()
    torino = qdca.load_backend("qiskit:fake_torino")
    peers = [(torino, lambda circuits: fake.run(circuits, shots=SHOTS).result())]
    for arn in (FORTE, CEPHEUS):
        text = (SHARED / REAL_FILES[arn]).read_text()
        run = partial(LocalEmulator.from_json(text).run, shots=SHOTS)
        peers.append((emulated(arn, real=True), lambda each, run=run: list(map(run, each))))
    for backend, peer in peers:
        first, *made = tiles((16, 4), "fitted", 5)
        peer([backend.lower(circuit_of(backend, *first[1:]))])  # it sets itself up on first use
        with open_run(backend, dict, 0) as runner:
            for batch in ([first], made):
                requests = [SampleRequest(step, direction, SHOTS) for _, step, direction in batch]
                _, seconds = timed(runner.sample, requests, np.random.default_rng(0))
        circuits = [backend.lower(circuit_of(backend, step, d)) for _, step, d in made]
        _, theirs = timed(peer, circuits)
        figures = (1e3 * seconds / len(made), 1e3 * theirs / len(made), theirs / seconds)
        yield [backend.calibration.device, *(f"{value:.3g}" for value in figures)]


def main():
    os.environ["QISKIT_PARALLEL"] = "FALSE"  # or its CPU time would be spent in other processes
    print(f"{TILES} random centred tiles each. The price is of four circuits of {SHOTS} shots.\n")
    columns = ["Two-qubit gates", "Error-free shots", "Fidelity", "USD"]
    table(["Device", "Tile", "Compiled", *columns], by_size())
    if not SHARED.exists():
        return
    print("8 exact tiles on a square lattice, beside Qiskit at level 3; CPU seconds.\n")
    columns = ["CZ", "Qiskit on our circuit", "Qiskit by hand"]
    columns += ["Seconds", "Qiskit seconds", "Ratio"]
    table(["Tile", "CX before routing", *columns], routing())
    print("Placing and emulating a fitted 16 x 4 tile, beside the vendor's emulator; CPU time.\n")
    table(["Device", "Milliseconds", "Vendor's milliseconds", "Ratio"], emulation())


if __name__ == "__main__":
    main()
