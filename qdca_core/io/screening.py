"""Deciding which rows and columns are data, where the file does not say.

What is clearly not data is left out and named in the notes. What is doubtful is asked about, in
an error that names the flags for both answers.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import selection
from qdca_core.io.axes import Verdict, is_axis, is_foreign_ramp, is_ramp, judge, spread
from qdca_core.io.cubes import cube_dataset, undeclared_fill
from qdca_core.io.dataset import Dataset, axis_labels, axis_value
from qdca_core.io.options import ReadOptions
from qdca_core.io.selection import Lines
from qdca_core.io.summaries import count_summaries, doubtful_total, unassigned_reads
from qdca_core.io.unlike import PERHAPS_PURE, unlike_columns, unlike_rows

_AXIS_ROWS = 200
_LIKE_AXIS = "evenly spaced, like an axis"


class Screening:
    """`rows` and `columns` say what is kept so far. `aside` names a table's other columns."""

    def __init__(self, dataset: Dataset, options: ReadOptions, aside: Collection[str] = ()) -> None:
        self.dataset, self.options = dataset, options
        self.rows, self.columns = selection.lines_of(dataset)
        self.notes = selection.choose_columns(self.columns, options, aside)
        self.notes += selection.choose_rows(self.rows, options)
        self.last_rows = 0
        """How many rows at the foot are summaries."""

    def leave_out_clear_cases(self, corner: str) -> None:
        """`corner` is the heading over the labels."""
        self._leave_out_repeated_axes(corner)
        self.leave_out_counters()
        self._leave_out_summaries()

    def _leave_out_repeated_axes(self, corner: str) -> None:
        """Spectrometers export each sample with its own copy of the wavelengths."""
        values, labels = self.dataset.values[:_AXIS_ROWS], self.dataset.row_labels or []
        axis = np.array([axis_value(label) for label in labels[:_AXIS_ROWS]], float)
        if not is_axis(axis) or self.options.columns not in ((), ("all",)):
            return
        step = np.median(np.abs(np.diff(axis)))
        shifts = np.abs(values - axis[:, None]).max(axis=0)
        copies = shifts <= step / 2
        paired = np.arange(len(shifts)) % 2 == 1
        if len(shifts) % 2 and paired.any() and not copies[paired].all():
            others = values.T[~paired]
            if all(is_ramp(line[np.isfinite(line)], others) for line in values.T[paired]):
                copies, apart = paired, np.flatnonzero(paired & ~copies & self.columns.kept)
                if len(apart):
                    raise InputError(
                        f"each spectrum has its own axis, and {self.columns.named(apart[:1])} "
                        f"is up to {shifts[apart[0]]:.3g} from the first; resample them on one"
                    )
        self.notes += self.columns.leave_out(copies, "the axis again, to within half a step")
        if copies.any() and (names := self.dataset.column_labels):
            # Cary names each sample over its axis, so the first name is over the labels.
            above = [corner, *names[:-1]]
            named = [name or before for name, before in zip(names, above, strict=True)]
            self.dataset = replace(self.dataset, column_labels=named)

    def leave_out_counters(self) -> None:
        if labels := self.dataset.row_labels:
            reason = "counts of reads that were given to no gene"
            self.notes += self.rows.leave_out(unassigned_reads(labels), reason)

    def _leave_out_summaries(self) -> None:
        values, reason = self.dataset.values, "a summary of the others"
        height, width = values.shape
        if labels := self.dataset.row_labels:
            self.last_rows = count_summaries(values, labels)
            self.notes += self.rows.leave_out(range(height - self.last_rows, height), reason)
        if (names := self.dataset.column_labels) and self.options.columns in ((), ("all",)):
            columns = values[: height - self.last_rows].T
            last = width - count_summaries(columns, names)
            declared = self.options.label_columns is not None
            first = 0 if declared else count_summaries(columns[:last][::-1], names[:last][::-1])
            self.notes += self.columns.leave_out([*range(first), *range(last, width)], reason)

    def doubtful_columns(self) -> dict[int, str]:
        values, labels = self.dataset.values, self.dataset.column_labels
        doubts = unlike_columns(values, labels, self.columns.kept, self.rows.kept)
        top = values[:_AXIS_ROWS, spread(values.shape[1], 50)].T
        top = np.nan_to_num(np.array(top, float), posinf=0, neginf=0)
        if len(top) > 1 and is_foreign_ramp(top[-1], top[:-1]):
            doubts[values.shape[1] - 1] = _LIKE_AXIS
        return doubtful_total(values.T, labels, self.columns.kept) | doubts

    def doubtful_rows(self) -> dict[int, str]:
        values, labels = self.dataset.values, self.dataset.row_labels
        doubts = unlike_rows(values, labels, self.rows.kept, self.columns.kept) if labels else {}
        return doubtful_total(values, labels, self.rows.kept) | doubts

    def ask_about_columns(self, doubts: dict[int, str], preceding: Any = ()) -> None:
        """In a table, `preceding` is the number of columns before each of the matrix's."""
        if self.options.columns:
            return
        declared = self.options.label_columns is not None
        firm = [j for j in sorted(doubts) if self.columns.kept[j] and doubts[j] != PERHAPS_PURE]
        if firm and firm[-1] + 1 == len(firm) < len(preceding) and not declared:
            raise InputError(
                f"{self.columns.named(firm)} could be row names or data; say which with "
                f"--label-columns {preceding[len(firm)]} or --label-columns {preceding[0]}"
            )
        self._ask(self.columns, doubts, "--columns all", declared)

    def ask_about_rows(self, doubts: dict[int, str]) -> None:
        # --header says that the row under the header is data.
        answered = bool(self.options.drop_rows) or (bool(self.options.header) and 0 in doubts)
        self._ask(self.rows, doubts, "--drop-rows none", answered)

    def _ask(self, lines: Lines, doubts: dict[int, str], keep_flag: str, answered: bool) -> None:
        if not (doubts := {i: reason for i, reason in doubts.items() if lines.kept[i]}):
            return
        firm = {i: reason for i, reason in doubts.items() if reason != PERHAPS_PURE}
        answered, doubts = answered or not firm, firm or doubts
        indices = sorted(doubts)
        subject, reasons = lines.named(indices), "; ".join(dict.fromkeys(doubts.values()))
        if answered:
            self.notes.append(f"Kept {subject}, though unlike the rest ({reasons}).")
            return
        them = "it" if len(indices) == 1 else "them"
        raise InputError(
            f"{subject} may not be data ({reasons}); leave {them} out with --drop-{lines.noun}s "
            f"{lines.as_argument(indices)} or keep {them} with {keep_flag}"
        )

    def result(self) -> Dataset:
        dataset, rows = self.dataset.noting(*self.notes), self.rows.kept
        if self.last_rows:
            dataset = selection.remove_rows(dataset, np.arange(len(rows))[::-1] >= self.last_rows)
            rows = rows[: -self.last_rows]
        return selection.keep(dataset, rows, self.columns.kept, self.options)


def screen_array(dataset: Dataset, options: ReadOptions) -> Dataset:
    """A bare matrix may hold its axis in its first row or column, as a table does."""
    if dataset.image_shape and undeclared_fill(cube := dataset.image(dataset.values)) is not None:
        labels, unit = dataset.column_labels, dataset.wavelength_unit
        return cube_dataset(cube, options, band_labels=labels, wavelength_unit=unit)
    plain = isinstance(dataset.values, np.ndarray) and dataset.image_shape is None
    if not plain or dataset.row_labels or dataset.column_labels or dataset.usable is not None:
        return selection.select(dataset, options)
    if dataset.values[0, 0] == 0 and not (options.columns or options.drop_columns):
        top, side = dataset.values[:, 1:], dataset.values[1:].T
        verdicts = {_first_line(top), _first_line(side)}
        if Verdict.NAMES in verdicts and all(is_axis(np.array(x[0], float)) for x in (top, side)):
            return selection.select(_with_both_axes(dataset), options)
    column, row = _first_line(dataset.values.T), _first_line(dataset.values)
    if column is Verdict.NAMES and not (options.columns or options.drop_columns):
        return selection.select(_with_axis(dataset, "column"), options)
    if row is Verdict.NAMES and not options.drop_rows:
        labelled = _with_axis(dataset.transposed(), "row").transposed()
        return selection.select(labelled, options)
    screening, like_axis = Screening(dataset, options), {0: _LIKE_AXIS}
    doubts = screening.doubtful_columns() | (like_axis if column is not Verdict.MEASURED else {})
    screening.ask_about_columns(doubts)
    screening.ask_about_rows(like_axis if row is not Verdict.MEASURED else {})
    return screening.result()


def _first_line(lines: np.ndarray) -> Verdict:
    if min(lines.shape) < 3:
        return Verdict.MEASURED
    start = np.array(lines[spread(len(lines), 50), :1000], float)
    ramp = is_foreign_ramp(start[0], start[1:], tolerance=0.3)
    return judge(start[0], start[1:]) if ramp else Verdict.MEASURED


def _with_both_axes(dataset: Dataset) -> Dataset:
    """Time-resolved spectra are saved under one axis and beside the other."""
    side, top = (
        axis_labels(axis[1:].tolist()) for axis in (dataset.values[:, 0], dataset.values[0])
    )
    note = "Left out the first row and the first column, which are axes: they give labels."
    return Dataset(dataset.values[1:, 1:], None, side, top, notes=(*dataset.notes, note))


def _with_axis(dataset: Dataset, noun: str) -> Dataset:
    """The first column as the rows' labels."""
    labels = axis_labels(dataset.values[:, 0].tolist())
    note = f"Left out the first {noun}, an axis from {labels[0]} to {labels[-1]}: it gives labels."
    return replace(dataset, values=dataset.values[:, 1:], row_labels=labels).noting(note)
