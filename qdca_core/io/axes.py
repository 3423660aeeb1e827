"""Telling numbers that name things (wavelengths, IDs, a counter) from measured ones."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

CONVINCING_LENGTH = 8  # values that are in order by chance once in 20,000 times


class Verdict(Enum):
    MEASURED = "measured"
    UNCLEAR = "unclear"
    NAMES = "names"


def spread(count: int, most: int) -> list[int]:
    """Up to about `most` indices: the first few, and the rest evenly through to the last."""
    even = np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
    return sorted({*range(min(count, most // 4)), *even})


def is_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def is_distinct(line: Floats) -> bool:
    return len(set(line.tolist())) == len(line)


def is_ordered(line: Floats | NDArray[np.intp]) -> bool:
    steps = np.diff(line)
    return bool((steps > 0).all() or (steps < 0).all())


def is_axis(line: Floats) -> bool:
    """Whether there are too many numbers in order here for chance; detectors may overlap."""
    return len(line) >= CONVINCING_LENGTH and abs(np.sign(np.diff(line)).mean()) >= 0.9


def is_even(line: Floats, tolerance: float = 0.1) -> bool:
    """In order and evenly spaced, but for a few jumps such as removed bands."""
    if len(line) < 3 or not (is_ordered(line) or is_axis(line)):
        return False
    steps = np.abs(np.diff(line))
    typical = np.sort(steps)[len(steps) // 2]
    return bool(np.mean(np.abs(steps - typical) <= tolerance * typical) >= 0.8)


def is_ramp(line: Floats, others: Floats, tolerance: float = 0.1) -> bool:
    """Long and even, in a table that is not all like that, as 1, 2, 3 over 4, 5, 6 is."""
    return (
        len(line) >= CONVINCING_LENGTH
        and is_even(line, tolerance)
        and not _mostly_even(others, tolerance)
    )


def is_foreign_ramp(line: Floats, others: Floats, tolerance: float = 0.1) -> bool:
    """A spectrum can be a ramp too, but then it is part of the mixtures beside it."""
    return is_ramp(line, others, tolerance) and not is_explained(line, others)


def is_wavelengths(line: Floats, others: Floats) -> bool:
    return is_foreign_ramp(line, others, tolerance=0.03) and bool(line.min() >= 100)


def is_beyond(line: Floats, others: Floats, fewest: int) -> bool:
    """In order, and above or far below every other line, as a few wavelengths in microns are."""
    if len(line) < fewest or len(others) < 2 or not is_ordered(line) or _mostly_even(others):
        return False
    return bool(not (line <= others).any() or (line[0] > 0 and not (20 * line >= others).any()))


def is_repeated_axis(columns: Floats) -> bool:
    """Whether the first and third columns are ramps, as where each spectrum has its own axis."""
    return len(columns) > 3 and all(is_ramp(columns[i], columns[1::2], 0.3) for i in (0, 2))


def is_explained(line: Floats, others: Floats) -> bool:
    """Whether a few of `others` combine to give `line`, to within 2% of its variation."""
    basis = np.nan_to_num(others[: len(line) // 2, : len(line)]).T
    fitted = basis @ np.linalg.lstsq(basis, line)[0]
    return bool(np.linalg.norm(line - fitted) < 0.02 * np.linalg.norm(line - line.mean()))


def _mostly_even(lines: Floats, tolerance: float = 0.1) -> bool:
    return bool(np.mean([is_even(line, tolerance) for line in lines[:50]]) > 0.5)


def judge(line: Floats, others: Floats) -> Verdict:
    """Compare a table's first row or column with the ones parallel to it. NaN is no number."""
    rest = others[np.isfinite(others)]
    if len(line) < 3 or not np.isfinite(line).all() or not rest.size:
        return Verdict.MEASURED
    lone_integers = is_whole(line) and not is_whole(rest)
    above = line.min() > 2 * rest.max()
    if not (is_ordered(line) or is_axis(line)):
        ids = above and line.min() >= 100 and len(line) > 3 and is_whole(line) and is_distinct(line)
        return Verdict.UNCLEAR if ids else Verdict.MEASURED
    even = is_even(line)
    if even and _mostly_even(others):
        return Verdict.MEASURED
    if is_ramp(line, others):
        # One faint or bright ramp among measurements is far rarer than an axis.
        apart = above or 2 * line.max() < np.quantile(rest, 0.05)
        return Verdict.NAMES if apart else Verdict.UNCLEAR
    counter = (np.diff(line) == 1).all() and (line[0] == 0 or len(line) > 3 or lone_integers)
    # A spectrometer's steps drift along its detector.
    drifting = np.ptp(line) >= 100 and is_ramp(line, others, tolerance=0.3)
    wavelengths = line.min() >= 100 and (above or lone_integers or (even and len(line) > 4))
    return Verdict.UNCLEAR if counter or drifting or wavelengths else Verdict.MEASURED
