"""Seconds of `qdca compare` and `qdca report`, as whole commands.

Usage: python -m tests.benchmarks.comparing [QDCA ...]

Each QDCA is the path of another installation's `qdca`, to be timed in turn with this one.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from tests.benchmarks.peers import DATA, row, table

SAMSON = [DATA / "samson/samson_1.mat", "--var", "V", "--transpose", "--rank", "3"]
BACKENDS = (
    *("qiskit", "cirq", "pennylane", "braket", "qiskit:fake_torino"),
    *("braket:ionq/Forte-1?emulate=true", "braket:rigetti/Cepheus-1-108Q?emulate=true"),
)
REPEATS = 3


def seconds(*command):
    """By the wall clock, and of CPU."""
    started, before = perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return perf_counter() - started, sum(after[:2]) - sum(before[:2])


def shown(runs):
    wall, cpu = map(median, zip(*runs, strict=True))
    return f"{wall:.1f} ({cpu:.1f})"


def main(folder):
    programs = [Path(sys.executable).with_name("qdca"), *sys.argv[1:]]
    outs = {program: folder / str(k) for k, program in enumerate(programs)}
    table("Seconds by the wall clock (and of CPU)", "Command", *map(str, programs))
    for title, command, repeats in (
        ("The default comparison", ["compare", "--out"], 1),
        ("Again, with nothing to do", ["compare", "--out"], REPEATS),
        ("Its report alone", ["report"], REPEATS),
    ):
        rounds = [[seconds(p, *command, out) for p, out in outs.items()] for _ in range(repeats)]
        row(title, *map(shown, zip(*rounds, strict=True)))
    flags = [f"--backend={backend}" for backend in BACKENDS]
    samson = seconds(programs[0], "compare", *SAMSON, *flags, "--out", folder / "samson")
    row("Samson on seven backends", shown([samson]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
