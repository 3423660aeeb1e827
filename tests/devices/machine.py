"""The stand-in's devices: the rules that hardware enforces, and results with readout errors only.

Programs are parsed and simulated by Braket, so nothing here relies on the code under test.
"""

import json
import math
import zlib
from functools import cache

import numpy as np
from braket.circuits import Circuit, Gate
from braket.circuits.measure import Measure

GATE_LIMITS = {"ionq": 2000, "rigetti": 20_000}
SHOT_QUOTAS = {"sv1": 50_000, "dm1": 50_000, "Emerald": 20_000}  # whatever the device's file says
ACTION_BYTES = 5_000_000


class Invalid(Exception):
    """The service would answer with a ValidationException."""


@cache
def parse(source):
    return Circuit.from_ir(source)


def gates_of(circuit):
    return [step for step in circuit.instructions if isinstance(step.operator, Gate)]


def measured_by(circuit):
    return [int(s.target[0]) for s in circuit.instructions if isinstance(s.operator, Measure)]


def probabilities(circuit):
    """The chance of each outcome, whose bit j is the j-th qubit that is measured."""
    qubits = sorted(map(int, circuit.qubits))
    state = np.zeros((2,) * len(qubits), complex)
    state.flat[0] = 1
    for step in gates_of(circuit):
        axes = [qubits.index(qubit) for qubit in step.target]
        moved = np.moveaxis(state, axes, range(len(axes)))
        product = step.operator.to_matrix() @ moved.reshape(1 << len(axes), -1)
        state = np.moveaxis(product.reshape(state.shape), range(len(axes)), axes)
    axes = [qubits.index(qubit) for qubit in reversed(measured_by(circuit))]
    chances = np.moveaxis(np.abs(state) ** 2, axes, range(len(axes)))
    return chances.reshape(1 << len(axes), -1).sum(axis=1)


def validate(arn, document, sources, shots, is_set):
    least, most = document["service"]["shotsRange"]
    most = min(most, SHOT_QUOTAS.get(arn.rpartition("/")[2], most))
    if is_set:
        limits = document["action"].get("braket.ir.openqasm.program_set")
        _require(limits, "the device takes no program sets")
        _require(len(sources) <= limits["maximumExecutables"], "too many executables")
        _require(shots <= limits["maximumTotalShots"], "too many shots in total")
        _require(shots >= limits.get("minimumTotalShots", 1), "too few shots in total")
        _require(shots % len(sources) == 0, "the shots do not divide evenly")
    _require(least <= shots // len(sources) <= most, "the shots are out of range")
    for source in sources:
        _validate_program(arn.split("/")[2], document, source)


def validate_request(document, request):
    _require(len(request["action"].encode()) <= ACTION_BYTES, "the action is too large")
    parameters = json.loads(request.get("deviceParameters", "{}"))
    for scheme in parameters.get("errorMitigation") or ():
        offered = document["provider"]["errorMitigation"][scheme["type"]]
        _require(request["shots"] >= offered["minimumShots"], "too few shots for debiasing")


def _validate_program(provider, document, source):
    circuit, paradigm = parse(source), document["paradigm"]
    gates = gates_of(circuit)
    names = {step.operator.name.lower() for step in gates}
    _require(len(gates) <= GATE_LIMITS.get(provider, math.inf), "too many gates")
    _require(circuit.qubit_count <= paradigm["qubitCount"], "too many qubits")
    if "#pragma braket verbatim" not in source:
        supported = document["action"]["braket.ir.openqasm.program"]["supportedOperations"]
        _require(names <= set(supported), "a gate is not supported")
        return
    head, rest = source.split("box{")
    inside, tail = rest.split("}")
    _require("measure" not in inside, "a measurement is inside the box")
    outside = [line for line in (head + tail).splitlines() if "$" in line and "measure" not in line]
    _require(provider != "ionq" or not outside, "the whole circuit must be in the box")
    _require(names <= {name.lower() for name in paradigm["nativeGateSet"]}, "a gate is not native")
    graph = paradigm["connectivity"]["connectivityGraph"]
    existing = set(map(int, graph)) or set(range(paradigm["qubitCount"]))
    _require(set(circuit.qubits) <= existing, "a qubit does not exist")
    for step in gates:
        if len(step.target) == 2 and not paradigm["connectivity"]["fullyConnected"]:
            a, b = (str(int(qubit)) for qubit in step.target)
            _require(b in graph[a] or a in graph[b], "two qubits are not connected")
        if provider == "rigetti" and step.operator.name == "Rx":
            _require(abs(step.operator.angle) in (math.pi / 2, math.pi), "rx has a bad angle")


def _require(condition, message):
    if not condition:
        raise Invalid(message)


def execute(source, shots, as_probabilities, readout_error=0.0, repeat=0):
    """A result with its qubits in ascending order, and none for a qubit that has no gate."""
    circuit = parse(source)
    asked, chances = measured_by(circuit), probabilities(circuit)
    qubits = sorted(set(asked) & {int(q) for step in gates_of(circuit) for q in step.target})
    bits = np.arange(len(chances))[:, None] >> np.array([asked.index(q) for q in qubits]) & 1
    if as_probabilities:
        keys = ("".join(map(str, reading)) for reading in bits)
        found = {key: p for key, p in zip(keys, chances.tolist(), strict=True) if p > 1e-15}
        return {"measuredQubits": qubits, "measurementProbabilities": found}
    # A program's k-th run always gives the same shots, so that two runs can be compared exactly.
    rng = np.random.default_rng([zlib.crc32(source.encode()), repeat])
    drawn = bits[rng.choice(len(chances), shots, p=chances / chances.sum())]
    misread = rng.random(drawn.shape) < readout_error
    return {"measuredQubits": qubits, "measurements": (drawn ^ misread).tolist()}
