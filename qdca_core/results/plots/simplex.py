"""The rows between the endmembers, each where its fractions put it."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator

from qdca_core.ir import Array
from qdca_core.results.plots.style import (
    MAX_NAMED,
    Key,
)

_MAX_DOTS = 20_000


def draw_rows(axes: Axes, fractions: Array, key: Key) -> None:
    rank = fractions.shape[1]
    if rank > 2:
        _draw_simplex(axes, fractions, key)
        return
    # The simplex of two endmembers is a line, and of one a point.
    top = 1 if rank == 2 else fractions.max(initial=1)
    axes.stairs(*np.histogram(fractions[:, -1], bins=40, range=(0, top)), fill=True, color="0.55")
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    for position, colour in zip((0, 1)[-rank:], key.colours, strict=True):
        axes.axvline(position, color=colour, linewidth=2)
    if rank == 2:
        axes.set(
            title="Rows between the endmembers", xlabel="fraction of endmember 1", ylabel="rows"
        )
    else:
        axes.set(title="Rows as multiples of the endmember", xlabel="weight", ylabel="rows")


def _draw_simplex(axes: Axes, fractions: Array, key: Key) -> None:
    """Endmembers at the corners of a regular polygon, and each row at their weighted mean."""
    rank = fractions.shape[1]
    angles = 2 * np.pi * np.arange(rank) / rank
    corners = np.column_stack([np.sin(angles), np.cos(angles)])
    x, y = (fractions @ corners).T
    axes.fill(*corners.T, fill=False, edgecolor="0.7", linewidth=0.8)
    if len(fractions) <= _MAX_DOTS:
        size = np.clip(8000 / max(len(fractions), 1), 3, 30)
        axes.scatter(x, y, s=size, c=(fractions @ key.colours).clip(0, 1), alpha=0.7, linewidths=0)
    else:
        _draw_density(axes, x, y)
    axes.scatter(corners[:, 0], corners[:, 1], s=90, c=key.colours, edgecolors="black", zorder=3)
    for k in range(0, rank, math.ceil(rank / MAX_NAMED)):
        axes.annotate(str(k), tuple(1.13 * corners[k]), ha="center", va="center")
    low, high = corners.min(axis=0) - 0.2, corners.max(axis=0) + 0.2
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    axes.set_title(f"{len(fractions):,} rows in the simplex{', projected' * (rank > 3)}")


def _draw_density(axes: Axes, x: Array, y: Array) -> None:
    bins = 100 if len(x) < 100_000 else 200
    column, row = (np.rint((axis + 1) / 2 * (bins - 1)).astype(np.intp) for axis in (x, y))
    counts = np.bincount(row * bins + column, minlength=bins**2).reshape(bins, bins)
    edge = bins / (bins - 1)
    image = axes.imshow(
        np.ma.masked_equal(counts, 0),
        cmap="viridis_r",
        norm=LogNorm(1, max(10, counts.max())),
        extent=(-edge, edge, -edge, edge),
        origin="lower",
        interpolation="nearest",
    )
    axes.figure.colorbar(image, ax=axes, shrink=0.6, label="rows")
