"""Cells pooled over seeds: what the tables and charts show."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, median

from qdca_core.compare.comparison import MEASURED, SCORES, Cell, Comparison, Series
from qdca_core.compare.formatting import Captions
from qdca_core.compare.records import Case
from qdca_core.compare.scores import Interval, pooled

_MEDIANS = (
    *(*MEASURED, "sampling_seconds"),
    *("error", "error_floor", "shots", "rows_checked", "circuits", "price_usd", "seconds"),
)
_MEANS = ("converged", "anchors_found")


@dataclass(frozen=True, eq=False)
class Group:
    """One problem under one setting, with the cells of all its seeds."""

    caption: str
    cells: dict[Series, list[Cell]]
    values: dict[str, dict[Series, Interval]]
    """By quantity. A score is a mean with its interval; the rest are medians with their ranges."""
    saturated: tuple[str, ...]
    """The scores that are left out of `values`, because they tell no backend from another."""

    @property
    def case(self) -> Case:
        return next(iter(self.cells.values()))[0].case

    def failures(self) -> list[tuple[Series, Cell]]:
        """For each series that lacks a result, one cell that says why."""
        lacking = {s: c for s, cells in self.cells.items() for c in cells if c.record.reason}
        return list(lacking.items())


class Summary:
    """A comparison's groups of sampled circuits, and those of its whole jobs."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.captions = Captions(cell.case for _, cell in comparison.cells)
        self.job_captions = Captions(cell.case for _, cell in comparison.job_cells)
        self.groups = _groups(comparison, comparison.cells, self.captions)
        self.job_groups = _groups(comparison, comparison.job_cells, self.job_captions)

    @property
    def leading_job(self) -> Group | None:
        """Of those that most backends ran, the largest."""
        return max(reversed(self.job_groups), key=lambda job: len(job.cells), default=None)


def _groups(
    comparison: Comparison, pairs: Iterable[tuple[Series, Cell]], captions: Captions
) -> list[Group]:
    found: dict[str, dict[Series, list[Cell]]] = {}
    for series, cell in pairs:
        found.setdefault(captions.case(cell.case), {}).setdefault(series, []).append(cell)
    return [
        _group(caption, {series: cells[series] for series in comparison.series if series in cells})
        for caption, cells in found.items()
    ]


def _group(caption: str, cells: dict[Series, list[Cell]]) -> Group:
    values: dict[str, dict[Series, Interval]] = {}
    for series, own in cells.items():
        for name, interval in _pool(own).items():
            values.setdefault(name, {})[series] = interval
    if not any(price.high for price in values.get("price_usd", {}).values()):
        values.pop("price_usd", None)
    saturated = tuple(
        name
        for name in ("top_row", "anchors", *_MEANS)
        if name in values
        # That a search succeeds is worth showing while a control's fails.
        and all(
            interval.value == 1 or (series.is_control and name not in _MEANS)
            for series, interval in values[name].items()
        )
    )
    return Group(caption, cells, {k: v for k, v in values.items() if k not in saturated}, saturated)


def _pool(cells: list[Cell]) -> dict[str, Interval]:
    found = {}
    for name in SCORES:
        if intervals := [getattr(c.scores, name) for c in cells if getattr(c.scores, name, None)]:
            found[name] = pooled(intervals)
    results = [cell.record.result for cell in cells]
    for name in (*_MEDIANS, *_MEANS):
        given = (getattr(result, name, None) for result in results)
        if numbers := [float(number) for number in given if isinstance(number, int | float)]:
            middle = fmean(numbers) if name in _MEANS else median(numbers)
            found[name] = Interval(middle, min(numbers), max(numbers))
    return found
