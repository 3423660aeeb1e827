"""Telling numbers that name things (wavelengths, IDs) from numbers that were measured."""

import re
from enum import Enum

import numpy as np
from numpy.typing import NDArray

_AXIS = (
    r"wave ?(?:length|number)s?|wvl|wl|lambda|λ|nm|cm-1|raman ?shift|chemical shift|ppm|m/?z"
    r"|2 ?theta|frequency|band|channel"
)
_KEY = (
    r"id|index|idx|no|nr|#|row|name|label|class|target|group|sample|subject|patient|gene|probe|cell"
    r"|barcode|feature|spectrum|material|pixel|time|timestamp|date|year|unnamed: 0"
)
_UNIT = r"(?: ?[(\[].*[)\]]| (?:in |/ ?)?(?:nm|[uµμ]m|cm-1|hz|m?s|min))?"
_AXIS_NAME = re.compile(rf"(?:{_AXIS}){_UNIT}")
_KEY_NAME = re.compile(
    rf"(?:{_KEY})s?(?: ?(?:id|name|no|nr|number|#))?{_UNIT}|.* id|id ref|entrez.*"
)
_CODE_NAME = re.compile(r"label|class|target|group|(?:.* )?id")
_CAMEL_ID = re.compile(r".*[a-z]I[Dd]")
# Where a feature lies in a genome or a mass spectrum.
_PLACE = re.compile(r"#?chr(?:om|omosome)?|(?:row |average )?m/?z(?: ?(?:med|min|max))?")
# These usually describe a row, head the rows' names or describe a sample, but may also be data.
_ANNOTATION = re.compile(
    r"(?:chrom|gene|tx|transcript|effective)? ?(?:start|end|length)|pos|position|total|sum"
    rf"|base ?mean|(?:row |average )?(?:rt|retention time)(?: ?(?:med|min|max))?{_UNIT}"
)
_SUBJECT = re.compile(
    r"(?:.* )?symbol|protein|peptide|transcript|taxon|taxa|species|otu|asv|metabolite|compound"
    r"|term|word|document|site|item"
)
_DESIGN = re.compile(rf"(?:dose|time ?point|day|hour|age|rep|replicate|batch|condition)s?{_UNIT}")
# R puts an X before a heading that is a number.
_READING = re.compile(r"X(\d{3,}(?:\.\d+)?)|(\d+(?:\.\d+)?) ?(?:nm|[uµμ]m|cm-1)")

_CONVINCING_LENGTH = 8


class Verdict(Enum):
    MEASURED = "measured"
    UNCLEAR = "unclear"
    NAMES = "names"


def _words(name: str) -> str:
    return re.sub(r"[_.\s]+", " ", name.lower()).strip()


def names_axis(name: str) -> bool:
    return _AXIS_NAME.fullmatch(_words(name)) is not None


def names_key(name: str) -> bool:
    """Whether a column with this heading identifies its rows."""
    return bool(names_axis(name) or _KEY_NAME.fullmatch(_words(name)) or _CAMEL_ID.fullmatch(name))


def names_annotation(name: str) -> bool:
    return names_place(name) or _ANNOTATION.fullmatch(_words(name)) is not None


def names_place(name: str) -> bool:
    return _PLACE.fullmatch(_words(name)) is not None


def names_subject(name: str) -> bool:
    """Whether this is more often the heading over the rows' names than one of them."""
    return _SUBJECT.fullmatch(_words(name)) is not None


def names_design(name: str) -> bool:
    """Whether a row of this name usually describes the samples."""
    return _DESIGN.fullmatch(_words(name)) is not None


def wavelength_in(name: str) -> str:
    """The number in a heading such as "900 nm" or "X900"; any other heading as it is."""
    match = _READING.fullmatch(name)
    return (match[1] or match[2]) if match else name


def judge_named(name: str, column: NDArray[np.float64]) -> Verdict | None:
    """What a column's heading shows, if its numbers agree: "NO" and "time" are also measured."""
    if not names_key(name):
        return None
    if names_axis(name) and is_axis(column):
        return Verdict.NAMES
    if is_ordered(column) and (len(column) > 4 or _is_whole(column) or names_axis(name)):
        return Verdict.NAMES
    if not _is_whole(column):
        return Verdict.MEASURED
    return Verdict.NAMES if holds_codes(name, column) or _distinct(column) else Verdict.UNCLEAR


def holds_codes(name: str, column: NDArray[np.float64]) -> bool:
    named = _CODE_NAME.fullmatch(_words(name)) or _CAMEL_ID.fullmatch(name)
    return bool(named) and _is_whole(column)


def is_axis(line: NDArray[np.float64]) -> bool:
    """Whether there are too many numbers in order here for chance; detectors may overlap."""
    return len(line) >= _CONVINCING_LENGTH and abs(np.sign(np.diff(line)).mean()) >= 0.9


def _distinct(line: NDArray[np.float64]) -> bool:
    return len(set(line)) == len(line)


def is_ordered(line: NDArray[np.float64]) -> bool:
    steps = np.diff(line)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_even(line: NDArray[np.float64]) -> bool:
    """In order and evenly spaced, but for a few jumps such as removed bands."""
    if not (is_ordered(line) or is_axis(line)):
        return False
    steps = np.abs(np.diff(line))
    typical = np.median(steps)
    return bool(np.mean(np.abs(steps - typical) <= 0.1 * typical) >= 0.8)


def _is_whole(values: NDArray[np.float64]) -> bool:
    return bool((values == values.round()).all())


def judge(line: NDArray[np.float64], others: NDArray[np.float64]) -> Verdict:
    """Compare a table's first row or column with the ones parallel to it. NaN is no number."""
    rest = others[np.isfinite(others)]
    if len(line) < 3 or not np.isfinite(line).all() or not rest.size:
        return Verdict.MEASURED
    long = len(line) >= _CONVINCING_LENGTH
    lone_integers = _is_whole(line) and not _is_whole(rest)
    above = line.min() > 2 * rest.max()
    if not (is_ordered(line) or is_axis(line)):
        codes = (
            above and line.min() >= 100 and len(line) > 3 and _is_whole(line) and _distinct(line)
        )
        return Verdict.UNCLEAR if codes else Verdict.MEASURED
    even = _is_even(line)
    if even and np.mean([_is_even(other) for other in others[:50]]) > 0.5:
        return Verdict.MEASURED  # a made-up table, such as 1, 2, 3 over 4, 5, 6
    if even and long:
        # One faint or bright ramp among measurements is far rarer than an axis.
        apart = above or 2 * line.max() < np.quantile(rest, 0.05)
        return Verdict.NAMES if apart else Verdict.UNCLEAR
    counts = bool((np.diff(line) == 1).all()) and (line[0] == 0 or len(line) > 3 or lone_integers)
    like_wavelengths = line.min() >= 100 and (above or lone_integers or (even and len(line) > 4))
    return Verdict.UNCLEAR if counts or like_wavelengths else Verdict.MEASURED
