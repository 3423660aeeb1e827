"""The divide step alone, on the matrix as given."""

from dataclasses import replace
from typing import Any

import numpy as np

from qdca_core.anchoring.checks import LARGEST, SMALLEST
from qdca_core.backends.registry import BackendLike, load_backend
from qdca_core.backends.sampler import Samples, unit_directions
from qdca_core.errors import InputError, TooLargeError
from qdca_core.execution import SampleRequest, open_run
from qdca_core.io import as_dataset
from qdca_core.ir import DivideStep, Spectrum
from qdca_core.ir.divide import whole_number
from qdca_core.options import DivideOptions, MitigationOptions, keywords_from, refuse_unknown
from qdca_core.synthesis import divide_step

# The exact operator needs the whole decomposition, which is dense even if the matrix is not.
MOST_ENTRIES = 250_000_000
LONGEST_SHORT_SIDE = 8192


@keywords_from(DivideOptions, MitigationOptions)
def project(
    X: object,
    directions: object,
    backend: BackendLike = "numpy",
    shots: int = 4096,
    seed: int | None = None,
    **options: Any,
) -> Samples:
    """Sample rows of `X`: `counts[k, i]` follows `(X[i] @ directions[k]) ** 2`.

    Args:
        X: An n x m real matrix, used as given: neither scaled nor centred.
        directions: One vector of m entries, or several as rows. Their length does not matter.
        backend: A config string, a backend object, or a vendor's own simulator or device.
        shots: Shots per direction, rejected ones included.
        seed: Makes the run repeatable.
        **options: The circuit options, which `DivideOptions` lists, and `mitigate`.
    """
    refuse_unknown(options, DivideOptions, MitigationOptions)
    circuit, mitigation = DivideOptions.among(options), MitigationOptions.among(options)
    shots, dataset = whole_number("shots", shots), as_dataset(X)
    units = unit_directions(directions, dataset.values.shape[1])
    if len(units) * dataset.values.shape[0] > MOST_ENTRIES:
        raise TooLargeError(
            f"{len(units):,} directions over {dataset.values.shape[0]:,} rows are past the limit "
            f"of {MOST_ENTRIES:,} counts; pass fewer directions at a time"
        )
    loaded = load_backend(backend)
    step = divide_step_for(dataset, circuit, loaded.capabilities.noisy)

    def identity() -> dict[str, object]:
        inputs = {"project": dataset.values, "directions": units, "shots": shots}
        return inputs | circuit.identifying()

    with open_run(loaded, identity, seed, mitigate=mitigation.mitigate) as runner:
        request = SampleRequest(step, units, shots)
        (samples,) = runner.sample([request], np.random.default_rng(runner.seed))
    return replace(samples, fit_error=step.fit_error)


def divide_step_for(X: object, options: DivideOptions, noisy: bool = False) -> DivideStep:
    """The divide step of `X` as given. Rows without data count as zeros."""
    dataset = as_dataset(X)
    n, m = dataset.values.shape
    options.check_shape((n, m))
    if n * m > MOST_ENTRIES or min(n, m) > LONGEST_SHORT_SIDE:
        raise TooLargeError(
            f"a {n:,} x {m:,} matrix is too large to decompose whole: the limits are "
            f"{MOST_ENTRIES:,} entries and {LONGEST_SHORT_SIDE:,} on the shorter side. "
            "`factor` has no such limit"
        )
    matrix = dataset.dense()
    if not (finite := np.isfinite(matrix)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(f"row {row}, column {column} is {matrix[row, column]}")
    largest = max(float(matrix.max()), -float(matrix.min()))
    if largest and not SMALLEST <= largest <= LARGEST:  # the samples do not depend on the scale
        matrix = matrix / largest
    return divide_step(Spectrum.of(matrix), options, noisy=noisy)
