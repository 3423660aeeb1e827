"""Make-up by place: maps of an image, and stacked bars of a table."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, MaxNLocator

from qdca_core.ir import Array
from qdca_core.results.plots.style import (
    MAX_NAMED,
    MAX_PIXELS,
    WIDTH,
    Key,
    first_of,
    name_columns,
)
from qdca_core.results.unmixing import Unmixing

_MAX_MAPS = 24
_CONVENTIONS = {"shares": "shares", "unit-shares": "unit shares", "sum-to-one": "summing to one"}


def map_grid(image_shape: tuple[int, int], rank: int) -> tuple[int, int, float]:
    """Rows and columns of maps, the residual's included, and their height in inches."""
    count, tallness = min(rank, _MAX_MAPS) + 1, image_shape[0] / image_shape[1]
    rows = math.ceil(count / (2 if tallness < 0.4 else 5))
    columns = math.ceil(count / rows)
    return rows, columns, rows * (min(3.4, max(0.8, tallness * (WIDTH - 3) / columns)) + 0.6) + 0.3


def draw_maps(panel: SubFigure, unmixing: Unmixing, key: Key, anchors: Array | None) -> None:
    dataset, maps = unmixing.dataset, unmixing.abundances
    lines, samples, rank = maps.shape
    grid = panel.subplots(*map_grid((lines, samples), rank)[:2], squeeze=False).ravel()
    count = min(rank, _MAX_MAPS)
    for k, axes in enumerate(grid[:count]):
        image = _draw_map(axes, maps[:, :, k], key.names[k], "magma", 1 if rank > 1 else None)
        if anchors is not None:
            pixel = np.unravel_index(anchors[k], (lines, samples), order=dataset.image_order)
            ring = {"markerfacecolor": "none", "markeredgewidth": 2, "markersize": 11}
            axes.plot(*pixel[::-1], "o", markeredgecolor="deepskyblue", clip_on=False, **ring)
    quantity = f"fraction ({_CONVENTIONS[unmixing.convention]})" if rank > 1 else "weight"
    panel.colorbar(image, ax=grid, location="left", shrink=0.8, pad=0.02, label=quantity)
    circled = "" if anchors is None else ", with each anchor's pixel circled"
    panel.suptitle(f"Abundances{circled}{first_of(count, rank)}")
    if unmixing.residuals is not None:
        errors = unmixing.residuals.astype(float)
        if dataset.usable is not None:
            errors[~dataset.usable] = np.nan
        top = max(float(np.nanpercentile(errors, 99.5)), 1e-3)  # so that rounding stays dark
        image = _draw_map(grid[count], dataset.image(errors), "residual", "viridis", top)
        percent = FuncFormatter(lambda error, _: f"{100 * error:.3g}%")
        bar = panel.colorbar(image, ax=grid, shrink=0.8, pad=0.02, format=percent, extend="max")
        bar.set_label("relative error")
        count += 1
    for axes in grid[count:]:
        axes.set_axis_off()


def _draw_map(axes: Axes, values: Array, title: str, colours: str, top: float | None) -> AxesImage:
    lines, samples = values.shape
    step = math.ceil(max(lines, samples) / MAX_PIXELS)
    axes.set_title(title, fontsize="medium")
    axes.locator_params(integer=True, nbins=4, min_n_ticks=1)
    axes.tick_params(labelsize="small")
    return axes.imshow(
        values[::step, ::step],
        cmap=colormaps[colours].with_extremes(bad="0.75"),
        vmin=0,
        vmax=top,
        extent=(-0.5, samples - 0.5, lines - 0.5, -0.5),
        aspect="equal" if 0.05 < lines / samples < 20 else "auto",
        interpolation="nearest",
    )


def draw_bars(
    axes: Axes, parts: Array, labels: Sequence[str] | None, key: Key, title: str, item: str
) -> None:
    """One stacked bar for each column of the (r, count) `parts`."""
    shown = np.nan_to_num(parts[:, :MAX_PIXELS])
    positions, tops = np.arange(shown.shape[1]), shown.cumsum(axis=0)
    few = len(positions) <= 2 * MAX_NAMED
    for heights, top, colour in zip(shown, tops, key.colours, strict=True):
        if few:
            axes.bar(positions, heights, bottom=top - heights, color=colour)
        else:
            edges = np.arange(len(positions) + 1) - 0.5
            axes.stairs(top, edges, baseline=top - heights, fill=True, color=colour)
    axes.set(title=title + first_of(len(positions), parts.shape[1]), ylim=(0, 1))
    axes.set_xlim(-0.6, len(positions) - 0.4)
    axes.spines[["top", "right"]].set_visible(False)
    if labels is not None and few:
        name_columns(axes, positions, labels)
    else:
        axes.set_xlabel(item)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
