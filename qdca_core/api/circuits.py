"""The divide circuit itself: as IR, as a vendor's own circuit, as OpenQASM, or as counts."""

from dataclasses import replace
from typing import Any, get_args

from qdca_core.api.project import divide_step_for
from qdca_core.backends.registry import BackendLike, load_backend
from qdca_core.backends.sampler import unit_directions
from qdca_core.errors import InputError
from qdca_core.execution import compile_step, submitted_resources
from qdca_core.io import as_dataset
from qdca_core.ir.divide import one_of
from qdca_core.options import Dialect, DivideOptions, keywords_from
from qdca_core.synthesis import (
    Resources,
    circuit_to_qasm,
    compile_divide,
    divide_resources,
    expand,
    gates_only,
)


@keywords_from(DivideOptions)
def circuit(
    X: object,
    direction: object,
    backend: BackendLike | None = None,
    *,
    gates: bool = False,
    **options: Any,
) -> Any:
    """The circuit whose kept shots follow `(X[i] @ direction) ** 2`. Nothing is run.

    Args:
        X: An n x m real matrix, used as given.
        direction: One vector of m entries. Its length does not matter.
        backend: If given, the result is that vendor's own circuit. If not, it is an `ir.Circuit`.
        gates: Compile to one-qubit gates and CX, in place of blocks.
        **options: The circuit options, which `DivideOptions` lists.
    """
    chosen, dataset = DivideOptions(**options), as_dataset(X)
    units = unit_directions(direction, dataset.values.shape[1])
    if len(units) != 1:
        raise InputError(f"a circuit takes one direction, not {len(units)}")
    loaded = None if backend is None else load_backend(backend)
    step = divide_step_for(dataset, chosen, noisy=bool(loaded and loaded.capabilities.noisy))
    if gates:
        batch = step.batch(compile_divide(step, gates_only), units, (0,))
        start = tuple(expand(batch.preparation(0), gates_only))
        whole = replace(batch.body, operations=start + batch.body.operations)
    else:
        body = compile_step(loaded, step) if loaded else step.body()
        whole = step.batch(body, units, (0,)).circuit(0)
    return loaded.lower(whole) if loaded else whole


@keywords_from(DivideOptions)
def to_qasm(X: object, direction: object, *, dialect: Dialect = "standard", **options: Any) -> str:
    """`circuit` as OpenQASM 3: one-qubit gates and cx, with no classical control.

    It measures into `row`, whose bit 0 is the least significant, and `reject`. A shot is kept when
    `reject` is all zeros. Qiskit and Cirq read the standard `dialect`. `"braket"` has the one
    register `b`, the bits of `row` first; `"pennylane"` has the single bits `row0`, `row1`, ...
    """
    one_of("dialect", dialect, get_args(Dialect))
    return circuit_to_qasm(circuit(X, direction, gates=True, **options), dialect)


@keywords_from(DivideOptions)
def resources(X: object, backend: BackendLike | None = None, **options: Any) -> Resources:
    """Qubits, two-qubit gates and depth of `circuit`, which are the same for every direction.

    They are counted without building it. With a device as `backend`, they are that device's
    counts after routing.
    """
    chosen = DivideOptions(**options)
    if backend is None:
        return divide_resources(divide_step_for(X, chosen))
    loaded = load_backend(backend)
    return submitted_resources(loaded, divide_step_for(X, chosen, loaded.capabilities.noisy))
