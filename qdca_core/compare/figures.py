"""The plots of a comparison."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, floor, log10
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from qdca_core.compare import drawing, formatting
from qdca_core.compare.comparison import CONTROL, REFERENCE, Cell, Comparison, Series
from qdca_core.compare.scores import shares
from qdca_core.compare.tables import by_case

MOST_PANELS = 12
MOST_BARS = 32

# A cell's value and the half-width of its interval.
_Reading = Callable[[Cell], tuple[float, float] | None]


class Plots:
    """Plots against size, one panel per setting, with each series drawn alike in all of them."""

    def __init__(self, comparison: Comparison) -> None:
        self.series = [series for series in comparison.series if series.measurements]
        self.styles = _styles(self.series)
        self.captions = formatting.Captions(record.case for record in comparison.records)
        self.one_problem = len({formatting.problem(r.case) for r in comparison.records}) == 1
        places = [self._place(cell) for _, cell in comparison.cells if cell.scores]
        self.ticks = list(dict.fromkeys(tick for _, tick in places))
        panels = list(dict.fromkeys(panel for panel, _ in places))
        self.panels, self.panels_left_out = panels[:MOST_PANELS], len(panels[MOST_PANELS:])
        finished = {
            caption: [(series, cell) for series, cell in pairs if cell.scores]
            for caption, pairs in by_case(comparison).items()
        }
        # The case that most backends finished; of several, the largest whose rows all fit.
        self.example, self.example_cells = max(
            finished.items(), key=lambda item: (len(item[1]), _legibility(item[1]))
        )

    def all(self) -> dict[str, str]:
        """Each plot that has something to show, by name, as SVG."""
        if not self.series:
            return {}
        gates, lowering, running = (
            partial(_measured, name)
            for name in ("two_qubit_gates", "lowering_seconds", "running_seconds")
        )
        readings: dict[str, dict[str, _Reading]] = {
            "fidelity": {"Fidelity": _fidelity},
            "gates": {"Two-qubit gates": gates, "Depth": partial(_measured, "depth")},
            "time": {"Seconds lowering": lowering, "Seconds running": running},
        }
        cells = [cell for series in self.series for cell in series.cells]
        plots = {
            name: drawing.svg(partial(self._against_size, axes, name != "fidelity"))
            for name, axes in readings.items()
            if any(reading(cell) for reading in axes.values() for cell in cells)
        }
        return plots | {"distributions": drawing.svg(self._distributions)}

    def _place(self, cell: Cell) -> tuple[str, str]:
        """The cell's panel and tick. With one problem, the settings go along the axis instead."""
        problem, setting = formatting.problem(cell.case), self.captions.setting(cell.case)
        return (problem, setting) if self.one_problem and setting else (setting, problem)

    def _against_size(self, readings: dict[str, _Reading], log: bool, figure: Figure) -> None:
        grid = _grid(figure, len(self.panels) * len(readings), 2, 3.1)
        drawn: dict[Series, Line2D] = {}
        for column, (label, reading) in enumerate(readings.items()):
            alike, values = grid[column :: len(readings)], []
            for axes, panel in zip(alike, self.panels, strict=True):
                if axes is not alike[0]:
                    axes.sharey(alike[0])
                axes.set(title=textwrap.fill(panel, 60), ylabel=label)
                self._label_ticks(axes)
                for index, series in enumerate(self.series):
                    ticks, means, reaches = self._points(series, panel, reading)
                    if ticks:
                        places, style = np.add(ticks, self._shift(index)), self.styles[series]
                        axes.errorbar(places, means, None if log else reaches, **style)
                        drawn[series] = Line2D([], [], **style)
                        values += means
            if log and values:
                low, high = floor(log10(min(values))), ceil(log10(max(values)) + 1e-9)
                alike[0].set(yscale="log", ylim=(10.0**low * 0.9, 10.0**high))
                drawing.plain_ticks(alike[0].yaxis)
        labels = [textwrap.fill(formatting.name(series), 60) for series in drawn]
        columns = max(1, min(4, 125 // (max(map(len, labels), default=0) + 6)))
        figure.legend(list(drawn.values()), labels, loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.22 * ceil(len(labels) / columns))

    def _shift(self, index: int) -> float:
        """Series stand side by side, or equal results would hide each other."""
        return (index - (len(self.series) - 1) / 2) * min(0.05, 0.5 / len(self.series))

    def _label_ticks(self, axes: Axes) -> None:
        shown = range(0, len(self.ticks), ceil(len(self.ticks) / 7))
        axes.set_xticks(shown, [self.ticks[at].replace(", ", "\n") for at in shown])
        axes.set_xlim(-0.5, len(self.ticks) - 0.5)

    def _points(
        self, series: Series, panel: str, reading: _Reading
    ) -> tuple[list[int], list[float], list[float]]:
        """For each tick, the mean over seeds, and the half-width of that mean's interval."""
        found: dict[int, list[tuple[float, float]]] = {}
        for cell in series.cells:
            if (value := reading(cell)) and (place := self._place(cell))[0] == panel:
                found.setdefault(self.ticks.index(place[1]), []).append(value)
        ticks = sorted(found)
        pairs = [np.array(found[tick]) for tick in ticks]
        means = [float(pair[:, 0].mean()) for pair in pairs]
        return ticks, means, [float(np.linalg.norm(pair[:, 1])) / len(pair) for pair in pairs]

    def _distributions(self, figure: Figure) -> None:
        cells = self.example_cells[: 2 * MOST_PANELS]
        grid = _grid(figure, len(cells), 4 if len(cells) in (4, 7, 8) else 3, 1.9)
        for axes, (series, cell) in zip(grid, cells, strict=True):
            measured = cell.record.measurement
            assert measured is not None
            exact, seen = shares(np.array([measured.exact[0], measured.counts[0]]))
            rows = np.argsort(-exact, kind="stable")[:MOST_BARS]
            places = np.arange(1, len(rows) + 1)
            axes.bar(places, seen[rows], color=self.styles[series]["color"], alpha=0.55)
            axes.plot(places, exact[rows], ".", color=drawing.INK)
            title = textwrap.fill(
                formatting.name(series).replace("?", " ?"), 30, max_lines=4, break_on_hyphens=False
            )
            axes.set_title(title.replace(" ?", "?"), fontsize=9)
            axes.set_xticks([1, len(rows)])
            if axes is not grid[0]:
                axes.sharey(grid[0])
        grid[0].autoscale()
        figure.supxlabel("Rows, from the likeliest", fontsize="medium")
        figure.supylabel("Share of kept shots", fontsize="medium")


def _grid(figure: Figure, count: int, most_columns: int, height: float) -> list[Axes]:
    columns = min(count, most_columns)
    rows = ceil(count / columns)
    figure.set_size_inches(drawing.WIDTH, rows * height + 0.2)
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _styles(every: Sequence[Series]) -> dict[Series, dict[str, Any]]:
    styles: dict[Series, dict[str, Any]] = {}
    for index, series in enumerate(series for series in every if not series.is_baseline):
        colour = drawing.COLOURS[index % len(drawing.COLOURS)]
        styles[series] = {"color": colour, "marker": drawing.MARKERS[index % len(drawing.MARKERS)]}
    for backend, colour in ((REFERENCE, drawing.INK), (CONTROL, drawing.FAINT)):
        for index, series in enumerate(s for s in every if s.first.backend == backend):
            styles[series] = {"color": colour, "marker": ".x+1"[index % 4], "linestyle": "--"}
    return styles


def _legibility(pairs: list[tuple[Series, Cell]]) -> float:
    rows = pairs[0][1].case.size.rows if pairs else 0
    return rows if rows <= MOST_BARS else 1 / rows


def _fidelity(cell: Cell) -> tuple[float, float] | None:
    interval = cell.scores.fidelity if cell.scores else None
    return None if interval is None else (interval.value, interval.high - interval.value)


def _measured(name: str, cell: Cell) -> tuple[float, float] | None:
    """None for zero too, which a logarithmic axis cannot show."""
    value = getattr(cell.record.measurement, name, None)
    return (value, 0) if value else None
