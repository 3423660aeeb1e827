"""BQSKit on the left singular vectors of one tile; `fitting` runs it in an environment of its own.

Reads the tile as JSON, and prints the two-qubit gates and the CPU seconds of its one worker.
"""

import json
import resource
import sys

import numpy as np
from bqskit import compile
from bqskit.compiler import Compiler
from bqskit.qis import StateSystem, StateVector

if __name__ == "__main__":
    left = np.linalg.svd(json.load(sys.stdin), full_matrices=False).U
    mapping = zip(np.eye(len(left)), left.T, strict=False)
    system = StateSystem({StateVector(source): StateVector(image) for source, image in mapping})
    with Compiler(num_workers=1) as compiler:
        circuit = compile(
            system, synthesis_epsilon=0.01, max_synthesis_size=4, seed=0, compiler=compiler
        )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps([sum(gate.num_qudits == 2 for gate in circuit), usage.ru_utime]))
