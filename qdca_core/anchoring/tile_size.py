"""The height of the tiles, and the shots of each, that suit a backend."""

import math
from typing import Any, Literal

import numpy as np

from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.tiles import Group, Tile
from qdca_core.backends.contract import Backend
from qdca_core.devices import typical_error_free_share
from qdca_core.errors import TooLargeError
from qdca_core.execution import refusal
from qdca_core.ir import DivideStep, Spectrum
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_resources, divide_step

USUAL_HEIGHT, _LEAST_HEIGHT = 16, 4
_ROWS_PER_COLUMN = 1.5  # in a flatter tile, each group mixes the corners of too many anchors
_SHOTS_PER_ROW = 1.5
_LEAST_ERROR_FREE = 0.05
_DEVICE_MARGIN = 2  # on a device, a circuit that must be repeated costs more than its shots
# Per two-qubit gate, with its one-qubit gates and any routing. These are not from the calibration,
# which drifts: a resumed run must ask for the same shots.
_NOMINAL_ERROR, _NOMINAL_ERROR_ALL_TO_ALL = 0.025, 0.01


def admitted_tree(
    problem: Problem,
    backend: Backend[Any],
    options: DivideOptions,
    tile_rows: int | Literal["all"] | None,
) -> Group:
    """The root of the tallest tiles, up to those asked for, that the backend admits."""
    n, columns = len(problem.live), problem.embedding.coordinates.shape[1]
    if tile_rows is not None:
        return problem.tree(max(n, 2) if tile_rows == "all" else tile_rows)
    height = USUAL_HEIGHT
    while not backend.capabilities.noisy and height < min(n, _ROWS_PER_COLUMN * columns):
        height *= 2
    reason = _refusal(backend, problem.tree(height).tile, options)
    while reason and height // 2 >= max(_LEAST_HEIGHT, columns + 1):
        height //= 2
        reason = reason if _refusal(backend, problem.tree(height).tile, options) else None
    if reason:
        fitting = _what_fits(backend, options, columns)
        raise TooLargeError(
            f"rank {problem.rank} is too high for {backend.name}, {fitting}. "
            f"Its tiles have {columns} columns, and {reason}"
        )
    return problem.tree(height)


def shots_per_tile(root: Group, backend: Backend[Any], options: DivideOptions) -> int:
    """Enough to single out a tile's leading rows. A fidelity F shrinks their lead: 1/F^2 more."""
    shots, limits = _SHOTS_PER_ROW * max(len(root.tile), USUAL_HEIGHT), backend.capabilities
    if limits.noisy:
        all_to_all = backend.calibration is not None and backend.calibration.all_to_all
        gates = divide_resources(root.tile.step(options, noisy=True)).two_qubit_gates
        fidelity = (1 - (_NOMINAL_ERROR_ALL_TO_ALL if all_to_all else _NOMINAL_ERROR)) ** gates
        shots *= _DEVICE_MARGIN / max(fidelity, 0.2) ** 2
    return max(math.ceil(shots), limits.min_shots)


def _refusal(backend: Backend[Any], tile: Tile, options: DivideOptions) -> str | None:
    try:
        step = tile.step(options, backend.capabilities.noisy)
    except TooLargeError as error:
        return str(error)
    return _step_refusal(backend, step)


def _step_refusal(backend: Backend[Any], step: DivideStep) -> str | None:
    return _too_noisy(backend, step) or refusal(backend, step)


def _too_noisy(backend: Backend[Any], step: DivideStep) -> str | None:
    """A search needs more signal than one circuit does, as it must rank each tile's rows."""
    if backend.calibration is None:
        return None
    size = divide_resources(step)
    if typical_error_free_share(backend.calibration, size) >= _LEAST_ERROR_FREE:
        return None
    return (
        f"with their {size.two_qubit_gates:,} two-qubit gates under {_LEAST_ERROR_FREE:.0%} of the "
        "shots would be free of errors. Set tile_rows (--tile-rows) to try all the same"
    )


def _what_fits(backend: Backend[Any], options: DivideOptions, columns: int) -> str:
    """Tried on generated tiles, at the widths where the input register gains a qubit."""
    for width in (w for w in (16, 8, 4, 2, 1) if w < columns):
        shorter = [height for height in (8, _LEAST_HEIGHT) if height > width]
        for height in (USUAL_HEIGHT, *shorter):
            matrix = Spectrum.of(np.random.default_rng(0).standard_normal((height, width)))
            step = divide_step(matrix, options, noisy=backend.capabilities.noisy)
            if not _step_refusal(backend, step):
                return f"where rank {width + 1} would fit"
    return "where no rank would fit"
