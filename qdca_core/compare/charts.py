"""The report's charts, as SVG. Each backend is a labelled row in its own colour."""

import colorsys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from qdca_core.compare import formatting
from qdca_core.compare.comparison import Cell, Series
from qdca_core.compare.records import REFERENCE
from qdca_core.compare.scores import Interval, shares
from qdca_core.compare.summary import Group, Summary

MOST_GROUPS = 12
MOST_BARS = 32
INK, FAINT = "#1c2430", "#9aa3ad"
# Okabe and Ito's palette, then Tol's muted one: both stay distinct under colour blindness.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#44aa99"),
)
_LONGEST_LABEL = 56
_PANELS_ACROSS = 5

_TITLES: Mapping[str, tuple[str, Callable[[float], str]]] = {
    "fidelity": ("Fidelity", "{:z.2f}".format),
    "two_qubit_gates": ("Two-qubit gates", formatting.whole),
    "depth": ("Depth", formatting.whole),
    "sampling_seconds": ("Seconds", formatting.seconds),
}


class Panel(NamedTuple):
    title: str
    caption: str
    values: Mapping[Series, Interval]
    full: float
    """The value of a bar that fills the panel."""
    write: Callable[[float], str]


@cache
def templates() -> Environment:
    return Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def colours(every: Sequence[Series]) -> dict[Series, str]:
    """A colour for each: the reference in ink, the controls in greys."""
    found, tested = {}, [series for series in every if not series.is_baseline]
    for series in every:
        if series.is_baseline:
            greys = {REFERENCE: INK, "uniform": "#c3c9d0"}
            found[series] = greys.get(series.first.backend, "#8a939e")
        elif (k := tested.index(series)) < len(COLOURS):
            found[series] = COLOURS[k]
        else:  # steps of the golden angle never meet an earlier hue
            shade = colorsys.hls_to_rgb(k * 0.381966 % 1, 0.45, 0.6)
            found[series] = "#" + bytes(round(255 * part) for part in shade).hex()
    return found


def example(summary: Summary) -> tuple[str, dict[Series, Cell]]:
    """The case that most backends finished; of several, the largest whose rows all fit."""
    found: dict[str, dict[Series, Cell]] = {"": {}}
    for group in summary.groups:
        first = [(s, c) for s, own in group.cells.items() for c in own if c.case == group.case]
        found[group.caption] = {series: cell for series, cell in first if cell.scores}

    def merit(item: tuple[str, dict[Series, Cell]]) -> tuple[int, float]:
        rows = max((cell.case.size.rows for cell in item[1].values()), default=0)
        return len(item[1]), rows if rows <= MOST_BARS else 1 / rows

    return max(found.items(), key=merit)


def draw(summary: Summary) -> dict[str, str]:
    """Each chart that has something to show, by name."""
    groups, palette = summary.groups[:MOST_GROUPS], colours(summary.comparison.series)

    def rows_of(*names: str) -> list[list[Panel]]:
        rows = [_panels(groups, name, len(groups) > 1) for name in names]
        return rows if len(groups) > 1 else [[panel for row in rows for panel in row]]

    charts = {
        "fidelity": _bars(rows_of("fidelity"), palette),
        "gates": _bars(rows_of("two_qubit_gates", "depth"), palette),
        "time": _bars(rows_of("sampling_seconds"), palette),
        "distributions": _distributions(example(summary)[1], palette),
    }
    return {name: svg for name, svg in charts.items() if svg}


def _panels(groups: Sequence[Group], name: str, captioned: bool) -> list[Panel]:
    """One panel for each group, all on one scale."""
    title, write = _TITLES[name]
    tables = [(group.caption, group.values[name]) for group in groups if name in group.values]
    largest = max((each.value for _, values in tables for each in values.values()), default=0)
    full = 1 if name == "fidelity" else largest
    panels = [Panel(title, caption * captioned, values, full, write) for caption, values in tables]
    return panels if full else []


def _bars(rows: list[list[Panel]], palette: Mapping[Series, str]) -> str:
    """Bands of panels side by side, which share one column of backends' names."""
    bands: list[dict[str, Any]] = []
    labels = {series: _shortened(formatting.name(series), _LONGEST_LABEL) for series in palette}
    for row in rows:
        for start in range(0, len(row), _PANELS_ACROSS):
            panels = row[start : start + _PANELS_ACROSS]
            across = min(len(row), _PANELS_ACROSS)
            titles = [[p.title, *textwrap.wrap(p.caption, 110 // across)] for p in panels]
            shown = [series for series in palette if any(series in p.values for p in panels)]
            bands.append({"panels": panels, "across": across, "titles": titles, "series": shown})
    template = templates().get_template("bars.svg")
    return template.render(bands=bands, labels=labels, colours=palette) if bands else ""


def _distributions(cells: Mapping[Series, Cell], palette: Mapping[Series, str]) -> str:
    panels: list[dict[str, Any]] = []
    for series, cell in cells.items():
        measured = cell.record.measurement
        assert measured is not None
        exact, seen = shares(np.array([measured.exact[0], measured.counts[0]]))
        rows = np.argsort(-exact, kind="stable")[: min([MOST_BARS, *(measured.heights or ())[:1]])]
        title = _shortened(formatting.name(series), 46)
        panels.append(
            {"title": title, "colour": palette[series], "exact": exact[rows], "seen": seen[rows]}
        )
    full = max((max(p["exact"].max(), p["seen"].max()) for p in panels), default=0)
    template = templates().get_template("distributions.svg")
    return template.render(panels=panels, full=full) if full else ""


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-length // 2 :]}"
