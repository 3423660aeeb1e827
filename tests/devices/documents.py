"""Capability documents of our own, for the devices that have no real file at hand."""

from itertools import combinations

from qdca_braket.devices.catalogue import PROFILES

FORTE = PROFILES["ionq/Forte-Enterprise-1"].arn
CEPHEUS = PROFILES["rigetti/Cepheus-1-108Q"].arn
SV1 = PROFILES["amazon/sv1"].arn
GARNET = "arn:aws:braket:eu-north-1::device/qpu/iqm/Garnet"
EMERALD = "arn:aws:braket:eu-north-1::device/qpu/iqm/Emerald"
IBEX = "arn:aws:braket:eu-north-1::device/qpu/aqt/Ibex-Q1"

REAL_FILES = {
    FORTE: "devices/ionq_forte_enterprise_1_20260503.json",
    CEPHEUS: "devices/rigetti_cepheus_1_108q_20260505.json",
    GARNET: "devices/iqm_garnet_20260505.json",
}
COMMON = ["x", "y", "z", "h", "s", "si", "t", "ti", "rx", "ry", "rz", "cnot", "swap"]


def document(arn, count, shots, price, native=(), edges=None, sets=None, unit="shot"):
    """`edges` maps a pair of qubits to its fidelity; without it, all pairs are coupled."""
    graph = {}
    for a, b in edges or ():
        graph.setdefault(str(a), []).append(str(b))
        graph.setdefault(str(b), []).append(str(a))
    action = {"braket.ir.openqasm.program": {"supportedOperations": list(COMMON)}}
    if sets:
        limits = {"maximumExecutables": sets[0], "maximumTotalShots": sets[1]}
        action["braket.ir.openqasm.program_set"] = limits
    made = {
        "braketSchemaHeader": {"name": f"braket.device_schema.{arn.split('/')[2]}.capabilities"},
        "service": {"shotsRange": list(shots), "deviceCost": {"price": price, "unit": unit}},
        "action": action,
        "paradigm": {
            "qubitCount": count,
            "nativeGateSet": list(native),
            "connectivity": {"fullyConnected": edges is None, "connectivityGraph": graph},
        },
    }
    if native:
        pairs = edges or dict.fromkeys(combinations(range(count), 2), 0.9925)
        made["standardized"] = _calibration(pairs, native[-1])
    return made


def _calibration(pairs, entangler):
    figures = [
        {"fidelityType": {"name": "RANDOMIZED_BENCHMARKING"}, "fidelity": 0.9995},
        {"fidelityType": {"name": "READOUT"}, "fidelity": 0.98},
    ]
    return {
        "oneQubitProperties": {str(q): {"oneQubitFidelity": figures} for p in pairs for q in p},
        "twoQubitProperties": {
            f"{a}-{b}": {"twoQubitGateFidelity": [{"gateName": entangler, "fidelity": fidelity}]}
            for (a, b), fidelity in pairs.items()
        },
    }


def lattice_device(edges):
    count = len({qubit for pair in edges for qubit in pair})
    natives = ("rx", "rz", "cz")
    return document(CEPHEUS, count, (10, 50_000), 0.000425, natives, edges, (100, 200_000))


def own_documents():
    scheme = "braket.device_schema.error_mitigation.debias.Debias"
    debias = {"errorMitigation": {scheme: {"minimumShots": 2500}}}
    ring = {(q, q % 8 + 1): 0.995 for q in range(1, 9)}
    return {
        FORTE: document(FORTE, 36, (100, 5000), 0.08, ("GPI", "GPI2", "ZZ")) | {"provider": debias},
        CEPHEUS: lattice_device(dict.fromkeys(PROFILES["rigetti/Cepheus-1-108Q"].edges, 0.99)),
        GARNET: document(GARNET, 8, (1, 20_000), 0.00145, ("prx", "cz"), ring, (100, 200_000)),
        EMERALD: document(EMERALD, 8, (1, 200_000), 0.0016, ("prx", "cz"), ring),
        IBEX: document(IBEX, 12, (1, 2000), 0.0235, ("prx", "rz", "xx"), sets=(100, 10_000)),
        SV1: document(SV1, 34, (0, 100_000), 0.075, unit="minute"),
    }
