"""The endmembers as curves, and the singular values that gave their number."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qdca_core.anchoring.rank import RankChoice
from qdca_core.io import Dataset
from qdca_core.ir import Array
from qdca_core.results.plots.style import (
    MAX_NAMED,
    MAX_PIXELS,
    Key,
    first_of,
    literal,
    name_columns,
)

_MAX_CURVES = 10


def spectral_axis(dataset: Dataset) -> Array | None:
    """The column labels, if they are numbers in order but for a spectrometer's few overlaps."""
    numbers = dataset.wavelengths
    if numbers is None or len(numbers) < 2:
        return None
    return numbers if abs(np.sign(np.diff(numbers)).mean()) >= 0.8 else None


def draw_endmembers(axes: Axes, dataset: Dataset, spectra: Array, key: Key) -> None:
    rank, columns = spectra.shape
    wavelengths = spectral_axis(dataset)
    bands = np.arange(columns) if dataset.bands is None else dataset.bands
    positions = (bands if wavelengths is None else wavelengths).astype(float)
    breaks = np.diff(bands) > 1
    if wavelengths is not None and columns > MAX_NAMED:
        steps = np.abs(np.diff(wavelengths))
        around = np.maximum(np.r_[steps[1:], 0], np.r_[0, steps[:-1]])
        breaks |= steps > 4 * around  # bands that were removed before the file was saved
    is_spectrum = wavelengths is not None or dataset.image_shape is not None
    is_spectrum |= isinstance(dataset.values, np.ndarray) and dataset.column_labels is None
    if rank <= _MAX_CURVES and (is_spectrum or columns <= MAX_PIXELS):
        _draw_curves(axes, positions, np.flatnonzero(breaks) + 1, spectra, key)
    else:
        _draw_strips(axes, positions, np.flatnonzero(breaks) + 1, spectra, key)
    axes.spines[["top", "right"]].set_visible(False)
    if wavelengths is not None:
        if dataset.wavelength_unit is not None:
            unit = dataset.wavelength_unit
            axes.set_xlabel(f"wavelength ({literal(unit)})" if unit else "wavelength")
    elif dataset.column_labels is not None and columns <= MAX_NAMED:
        name_columns(axes, positions, dataset.column_labels)
    else:
        axes.set_xlabel("column" if dataset.image_shape is None else "band")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _draw_curves(axes: Axes, x: Array, breaks: Array, spectra: Array, key: Key) -> None:
    marker = "o" if len(x) <= MAX_NAMED else ""
    x, curves = np.insert(x, breaks, np.nan), np.insert(spectra, breaks, np.nan, axis=1)
    for curve, name, colour in zip(curves, key.names, key.colours, strict=True):
        axes.plot(x, curve, color=colour, label=name, linewidth=1.4, marker=marker, markersize=4)
    axes.set_title("Endmembers")
    # Below the axes, where it hides no curve.
    columns = 3 if max(map(len, key.names)) < 26 else 2
    axes.figure.legend(loc="outside lower left", ncols=columns, frameon=False, fontsize="small")


def _draw_strips(axes: Axes, x: Array, breaks: Array, spectra: Array, key: Key) -> None:
    """One strip each, where curves would hide each other. Pooling by maximum keeps peaks."""
    shown = np.nan_to_num(spectra[:MAX_NAMED])
    starts = np.union1d(np.arange(0, len(x), math.ceil(len(x) / MAX_PIXELS)), breaks)
    pooled = np.maximum.reduceat(shown, starts, axis=1).clip(min=0)
    pooled *= 0.85 / pooled.max(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    gaps = np.searchsorted(starts, breaks)
    x, pooled = np.insert(x[starts], gaps, np.nan), np.insert(pooled, gaps, np.nan, axis=1)
    for k, heights in enumerate(pooled):
        axes.fill_between(x, k, k - heights, step="mid", color=key.colours[k], linewidth=0.5)
    axes.set_yticks(np.arange(len(shown)) - 0.4, key.names[: len(shown)], fontsize="small")
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(shown) - 0.8, -1)
    axes.set_title(f"Endmembers, each scaled to its peak{first_of(len(shown), len(spectra))}")


def draw_singular_values(axes: Axes, choice: RankChoice) -> None:
    values = choice.singular_values[: max(15, 2 * choice.rank + 5)]
    numbers = np.arange(1, len(values) + 1)
    axes.semilogy(numbers, values, "o-", color="0.6", markersize=4, linewidth=0.8)
    axes.semilogy(numbers[: choice.rank], values[: choice.rank], "o", color="black", markersize=5)
    axes.axvline(choice.rank + 0.5, color="tab:red", linestyle="--", linewidth=1)
    verdict = "a clear gap" if choice.clear else "a guess, with no single clear gap"
    axes.set(
        title=f"Rank {choice.rank}: {verdict}", xlabel="singular value", ylabel="relative size"
    )
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.spines[["top", "right"]].set_visible(False)
