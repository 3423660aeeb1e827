"""`qdca estimate`."""

import json
from typing import TYPE_CHECKING, Any

from qdca_core.cli import options
from qdca_core.cli.files import reads_file
from qdca_core.cli.flags import flags_from
from qdca_core.options import DEFAULT_STRATEGY, FACTOR_OPTIONS

if TYPE_CHECKING:
    from qdca_core.io import Dataset


@reads_file
@flags_from(*FACTOR_OPTIONS)
def command(
    dataset: "Dataset",
    rank: options.Rank,
    backend: options.Backend = "numpy",
    strategy: options.Strategy = DEFAULT_STRATEGY,
    max_shots: options.MaxShots = None,
    as_json: options.Json = False,
    **chosen: Any,
) -> None:
    """Size and price `factor` on FILE, offline: circuits, shots, qubits, gates and dollars."""
    from dataclasses import asdict

    from qdca_core.api.estimate import estimate
    from qdca_core.execution import dollars

    found = estimate(dataset, rank, backend, strategy, max_shots, **chosen)
    if as_json:
        print(json.dumps(asdict(found)))
        return
    print(f"circuits         {found.circuits:,}\ntasks            {found.tasks:,}")
    print(f"shots            {found.shots:,}\ncost             {dollars(found.cost_usd)}")
    if found.circuits:
        print(f"\nEach circuit ({found.method}):\nqubits           {found.qubits}")
        print(f"two-qubit gates  {found.two_qubit_gates:,}\ndepth            {found.depth:,}")
        if found.fit_error:
            print(f"fit error        {found.fit_error:.2%}")
        print("\nThe totals are a forecast; most runs take between half and twice as much.")
    if found.refusal:
        print(f"\nThis backend would refuse the run: {found.refusal}.")
