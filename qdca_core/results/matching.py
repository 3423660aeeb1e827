"""Putting endmembers on the columns of other data, by name or by wavelength."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import Dataset
from qdca_core.ir import Array

_GAP = 2.5  # times the steps beside it: a step this wide is where bands were removed
_FIRST_BANDS = 20  # how many may have been left out before the first that is numbered
_EDGE = 0.1  # of a step: how far past the last band a wavelength may lie, as rounding puts it


def on_columns_of(library: Dataset, dataset: Dataset) -> tuple[Array, list[str]]:
    """The library's rows as (r, m) on the data's columns, NaN where unknown, and notes on that."""
    endmembers, how = _matched(library, dataset)
    known = np.isfinite(endmembers).all(axis=0)
    endmembers[:, ~known] = np.nan
    count, (rank, columns) = int(known.sum()), endmembers.shape
    if count < min(max(rank, 2), columns, library.values.shape[1]) or not count:
        raise InputError(
            f"only {count} of the data's {columns:,} columns ({_span(dataset)}) match the "
            f"endmembers' ({_span(library)}) by {how}, which is too few for {rank} endmembers. "
            "To match by position, pass the values alone"
        )
    notes = []
    if count < columns or (how == "name" and count < library.values.shape[1]):
        notes.append(
            f"Matched by {how}, {count:,} of the data's {columns:,} columns were used; the "
            f"endmembers have {library.values.shape[1]:,}."
        )
    return endmembers, notes


def _matched(library: Dataset, dataset: Dataset) -> tuple[Array, str]:
    spectra = np.array(library.dense(), float)
    ours, theirs = library.column_labels, dataset.column_labels
    if ours is not None and theirs is not None and _are_numbered(library) != _are_numbered(dataset):
        ours = None
    if ours is None or theirs is None:
        if library.bands is not None and dataset.bands is not None:
            return _by_name(spectra, library.bands.tolist(), dataset.bands.tolist()), "band"
        if spectra.shape[1] != dataset.values.shape[1]:
            raise InputError(
                f"the data have {dataset.values.shape[1]:,} columns and the endmembers "
                f"{spectra.shape[1]:,}; to match them, both need wavelengths or column names"
            )
        return spectra, "position"
    if list(ours) == list(theirs):
        return spectra, "name"
    source, target = library.wavelengths, dataset.wavelengths
    if source is None or target is None or not _is_axis(source) or not _is_axis(target):
        return _by_name(spectra, ours, theirs), "name"
    return _resampled(spectra, source * _unit_ratio(source, target), target), "wavelength"


def _are_numbered(dataset: Dataset) -> bool:
    """Whether the labels merely count the columns, which must not pass for micrometres."""
    numbers = dataset.wavelengths
    if numbers is None or len(numbers) < 2 or dataset.wavelength_unit:
        return False
    is_whole = (numbers == numbers.round()).all()
    return bool(is_whole and 0 <= numbers[0] < _FIRST_BANDS and np.median(np.diff(numbers)) == 1)


def _is_axis(numbers: Array) -> bool:
    """Wavelengths run in order, but for a few overlaps, and evenly; numeric identifiers do not."""
    steps = np.diff(numbers)
    if len(steps) < 1 or abs(np.sign(steps).mean()) < 0.8:
        return False
    sizes = np.abs(steps)
    return len(steps) < 32 or bool(np.median(np.abs(np.diff(sizes))) < 0.5 * np.median(sizes))


def _by_name(spectra: Array, ours: Sequence[object], theirs: Sequence[object]) -> Array:
    """A name that stands twice on either side matches nothing."""
    repeats = Counter(ours) | Counter(theirs)
    places = {name: place for place, name in enumerate(ours) if repeats[name] == 1}
    padded: Array = np.c_[spectra, np.full(len(spectra), np.nan)]
    return padded.take([places.get(name, -1) for name in theirs], axis=1)


def _unit_ratio(source: Array, target: Array) -> float:
    """1, or 1,000 or 1/1,000 between micrometres and nanometres, which files often misname."""
    if source.min() <= target.max() and target.min() <= source.max():
        return 1
    return 1e3 if source.max() < target.min() else 1e-3


def _resampled(spectra: Array, source: Array, target: Array) -> Array:
    """Linear interpolation, and NaN outside the source's range or within its gaps."""
    source, first = np.unique(source, return_index=True)
    steps = np.diff(source)
    padded = np.pad(steps, 2, mode="reflect") if len(steps) > 1 else np.repeat(steps, 5)
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, 5), axis=1)
    interval = (np.searchsorted(source, target) - 1).clip(0, len(steps) - 1)
    below, above = target - source[interval], source[interval + 1] - target
    on_a_band = np.minimum(np.abs(below), np.abs(above)) <= _EDGE * usual[interval]
    between = (below >= 0) & (above >= 0) & (steps <= _GAP * usual)[interval]
    values = np.array([np.interp(target, source, row) for row in spectra[:, first]])
    return np.where(on_a_band | between, values, np.nan)


def _span(dataset: Dataset) -> str:
    names = dataset.column_labels
    return f"{names[0][:24]!r} to {names[-1][:24]!r}" if names else "unnamed"
