"""--columns, --drop-columns and --drop-rows, and the rows and columns that are left in the end."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset, axis_value
from qdca_core.io.options import ReadOptions

Mask = NDArray[np.bool_]

_NUMBER = r"-?\d+(?:\.\d*)?"
_RANGE = re.compile(rf"({_NUMBER})?\s*[-:]\s*({_NUMBER})?|({_NUMBER})")
_MOST_NAMED = 8


@dataclass
class Lines:
    """A matrix's rows, or its columns, and which of them are data."""

    noun: str
    labels: Sequence[str] | None
    kept: Mask

    @classmethod
    def of(cls, noun: str, labels: Sequence[str] | None, count: int) -> "Lines":
        return cls(noun, labels, np.ones(count, bool))

    def leave_out(self, unwanted: Mask | Sequence[int], reason: str) -> list[str]:
        """The note that says so, unless they were out already."""
        chosen = np.zeros_like(self.kept)
        chosen[unwanted] = True
        indices = np.flatnonzero(chosen & self.kept)
        self.kept = self.kept & ~chosen
        return [f"Left out {self.named(indices)}: {reason}."] if len(indices) else []

    def named(self, indices: Sequence[int] | NDArray[np.intp]) -> str:
        names = [self.labels[i] if self.labels else "" for i in indices[:_MOST_NAMED]]
        shown = [quoted(name) if name else str(i) for name, i in zip(names, indices, strict=False)]
        return listing(self.noun, shown, len(indices))

    def as_argument(self, indices: Sequence[int]) -> str:
        """What to type after a flag to pick exactly these."""
        labels = self.labels or []

        def item(i: int) -> str:
            plain = labels and re.fullmatch(r"\w[^,*]*", labels[i]) and labels[i].isprintable()
            return labels[i] if plain and labels.count(labels[i]) == 1 else f"@{i}"

        return shlex.quote(",".join(map(item, indices)))

    def pick(self, flag: str, picks: Sequence[str], aside: Collection[str] = ()) -> Mask:
        """`aside` names what the file has but the matrix lacks, such as a column of text."""
        chosen = np.zeros_like(self.kept)
        for whole in picks:
            is_name = whole in aside or whole in (self.labels or ())
            for item in [whole] if is_name else map(str.strip, whole.split(",")):
                found = self._find(item)
                if found is None and item not in aside:
                    raise InputError(f"{flag}: no {self.noun} is {item!r}; {self._extent()}")
                chosen[[] if found is None else found] = True
        return chosen

    def _find(self, item: str) -> Any:
        labels = self.labels or []
        if named := [i for i, label in enumerate(labels) if label == item]:
            return named
        if item in ("all", "none"):
            return slice(None if item == "all" else 0)
        if "*" in item:
            pattern = item.replace("[", "[[]")
            return [i for i, label in enumerate(labels) if fnmatchcase(label, pattern)] or None
        if match := _RANGE.fullmatch(item.removeprefix("@")):
            ends = float(match[1] or match[3] or "-inf"), float(match[2] or match[3] or "inf")
            if by_value := not item.startswith("@") and self._between(*sorted(ends)):
                return by_value
            return self._positions(*ends) if "." not in item and match[0] != "-" else None
        for dash in re.finditer("[-:]", item):
            first, last = item[: dash.start()], item[dash.end() :]
            if first in labels and last in labels:
                start, stop = sorted((labels.index(first), labels.index(last)))
                return slice(start, stop + 1)
        return None

    def _between(self, low: float, high: float) -> list[int]:
        values = map(axis_value, self.labels or ())
        return [i for i, value in enumerate(values) if value is not None and low <= value <= high]

    def _positions(self, first: float, last: float) -> slice | None:
        first, last = (
            0 if first == -np.inf else first,
            len(self.kept) - 1 if last == np.inf else last,
        )
        return slice(int(first), int(last) + 1) if 0 <= first <= last < len(self.kept) else None

    def _extent(self) -> str:
        extent = f"the file's {self.noun}s of numbers are at positions 0 to {len(self.kept) - 1}"
        if self.labels:
            extent += f", named {quoted(self.labels[0])} to {quoted(self.labels[-1])}"
        return extent


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def listing(noun: str, names: Sequence[str], count: int | None = None) -> str:
    """Such as "columns 'a', 'b' and 3 more"."""
    count, shown = count or len(names), list(names[:_MOST_NAMED])
    if count == 1:
        return f"{noun} {shown[0]}"
    last = f"{count - len(shown):,} more" if count > len(shown) else shown.pop()
    return f"{noun}s {', '.join(shown)} and {last}"


def choose_columns(columns: Lines, options: ReadOptions, aside: Collection[str] = ()) -> list[str]:
    """Leave out what the user does not want, and return the notes that say so."""
    notes = []
    if options.columns:
        wanted = columns.pick("--columns", options.columns, aside)
        notes += columns.leave_out(~wanted, "not among --columns")
    if options.drop_columns:
        unwanted = columns.pick("--drop-columns", options.drop_columns, aside)
        notes += columns.leave_out(unwanted, "named by --drop-columns")
    if not columns.kept.any():
        raise InputError(f"--columns and --drop-columns leave no {columns.noun} of numbers")
    return notes


def choose_rows(rows: Lines, options: ReadOptions) -> list[str]:
    if not options.drop_rows:
        return []
    notes = rows.leave_out(rows.pick("--drop-rows", options.drop_rows), "named by --drop-rows")
    if not rows.kept.any():
        raise InputError("--drop-rows leaves no row")
    return notes


def lines_of(dataset: Dataset) -> tuple[Lines, Lines]:
    height, width = dataset.values.shape
    noun = "band" if dataset.image_shape else "column"
    return Lines.of("row", dataset.row_labels, height), Lines.of(noun, dataset.column_labels, width)


def select(dataset: Dataset, options: ReadOptions, aside: Collection[str] = ()) -> Dataset:
    """Apply the three flags to a matrix whose file has said what is data."""
    if not (options.columns or options.drop_columns or options.drop_rows):
        return dataset
    rows, columns = lines_of(dataset)
    notes = choose_columns(columns, options, aside) + choose_rows(rows, options)
    return keep(dataset.noting(*notes), rows.kept, columns.kept, options)


def keep(dataset: Dataset, rows: Mask, columns: Mask, options: ReadOptions) -> Dataset:
    """Rows that are left out keep their numbers, unless they are about to become columns."""
    if not columns.all():
        bands = np.arange(len(columns)) if dataset.bands is None else dataset.bands
        numbered = dataset.image_shape or not dataset.column_labels
        dataset = replace(
            dataset,
            values=dataset.values[:, _index(columns)],
            column_labels=_kept(dataset.column_labels, columns),
            bands=bands[columns] if numbered else None,
        )
    if rows.all():
        return dataset
    if options.transpose and dataset.image_shape is None and dataset.usable is None:
        return remove_rows(dataset, rows)
    return dataset.without(~rows)


def remove_rows(dataset: Dataset, kept: Mask) -> Dataset:
    values = dataset.values[_index(kept)]
    return replace(dataset, values=values, row_labels=_kept(dataset.row_labels, kept))


def _index(kept: Mask) -> slice | NDArray[np.intp]:
    """A slice where one will do, so that a memory map stays on disk."""
    indices = np.flatnonzero(kept)
    first, last = indices[0], indices[-1]
    return slice(first, last + 1) if last - first < len(indices) else indices


def _kept(labels: Sequence[str] | None, kept: Mask) -> list[str] | None:
    return None if labels is None else list(compress(labels, kept.tolist()))
