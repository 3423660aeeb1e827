"""The top of the report: the findings in sentences, and one line of figures for each backend."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from qdca_core.compare import formatting, tables
from qdca_core.compare.comparison import Series
from qdca_core.compare.summary import Group, Summary

_TIE, _ROUNDING = 1.02, 1e-6  # errors within this ratio, or this difference, count as equal
_NO_EVIDENCE = (
    "A control does as well, so here the search's classical work settles the anchors, "
    "whatever the samples."
)

_JOB_COLUMNS: Mapping[str, tuple[str, Callable[[float], str]]] = {
    "anchors_found": ("of the planted ones", "{:.0%}".format),
    "error": ("left unexplained", "{:.2%}".format),
    "shots": ("rejected ones too", formatting.whole),
    "rows_checked": ("classically", formatting.whole),
    "circuits": ("", formatting.whole),
    "price_usd": ("also if emulated", formatting.dollars),
}


class Column(NamedTuple):
    title: str
    note: str
    texts: Mapping[Series, str]
    bars: Mapping[Series, float]
    """From 0 to 1."""


def sample_columns(summary: Summary) -> list[Column]:
    """A bar if there is one case, and otherwise the range over the cases."""
    groups, every = summary.groups, summary.comparison.series
    if not groups:
        return []
    only = groups[0].values.get("fidelity", {}) if len(groups) == 1 else {}
    bars = {series: min(max(found.value, 0), 1) for series, found in only.items()}
    ranges = {series: tables.fidelity_range(series, groups) for series in every}
    answers = {True: "yes", False: "no", None: formatting.ABSENT}
    verdicts = {series: answers[series.distinguishable] for series in every}
    return [
        Column("Fidelity", "1 is exact, 0 is random", ranges, bars),
        Column("Differs", "from exact", verdicts, {}),
    ]


def job_columns(job: Group) -> list[Column]:
    columns = []
    for name, (note, write) in _JOB_COLUMNS.items():
        medians = {series: found.value for series, found in job.values.get(name, {}).items()}
        if name in ("anchors_found", "error") and name != _quality(job):
            continue
        if name == "price_usd":
            medians = {series: price for series, price in medians.items() if price}
        if medians:
            full = 1 if name == "anchors_found" else max(medians.values()) or 1
            texts = {series: write(value) for series, value in medians.items()}
            bars = {} if name == "circuits" else {s: v / full for s, v in medians.items()}
            columns.append(Column(tables.COLUMNS[name][0], note, texts, bars))
    return columns


def job_finding(job: Group) -> str:
    """How the backends' anchors compare with the controls'."""
    name = _quality(job)
    if name in job.saturated:
        return "Even the controls find every anchor of this matrix, so that tests no backend."
    values, write = job.values.get(name, {}), _JOB_COLUMNS[name][1]
    ours = sorted(found.value for series, found in values.items() if not series.is_control)
    controls = {series: found.value for series, found in values.items() if series.is_control}
    if not (ours and controls):
        return "The whole job has too few results to set the backends against the controls."
    span = formatting.span(map(write, ours))
    theirs = formatting.listed(f"{write(v)} ({s.first.backend})" for s, v in controls.items())
    if name == "anchors_found":
        tie = max(controls.values()) >= ours[-1]
        finding = f"The search finds {span} of the planted anchors, and on the controls {theirs}."
    else:
        tie = min(controls.values()) <= _TIE * ours[0] + _ROUNDING
        floor = min(found.value for found in job.values["error_floor"].values())
        finding = (
            f"The anchors leave {span} of the matrix unexplained, where the best fit of rank "
            f"{job.case.size.rank} leaves {write(floor)}. The controls' anchors leave {theirs}."
        )
    return f"{finding} {_NO_EVIDENCE}" if tie else finding


def _quality(job: Group) -> str:
    """What a job is judged by: its planted anchors, if it has any."""
    return "anchors_found" if job.case.matrix is None else "error"
