"""The picture of a factorization: its anchors, the rows between them, and abundance maps."""

import math
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from qdca_core.io import Dataset

_Floats = NDArray[np.floating[Any]]

_WIDTH = 12.0  # inches
_MAX_CURVES = 10
_MAX_NAMED = 32
_MAX_MAPS = 24
_MAX_DOTS = 20_000
_MAX_PIXELS = 600
_MAX_NAME_LENGTH = 36


class _NotebookFigure(Figure):
    """Shows itself in a notebook, which a plain Figure does only once pyplot has drawn."""

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


@dataclass(frozen=True)
class _Key:
    """How every panel names and colours the anchors."""

    names: list[str]
    colours: _Floats


def plot_factorization(
    dataset: Dataset, anchors: NDArray[np.integer[Any]], basis: _Floats, weights: _Floats
) -> Figure:
    """Rows whose weights are all zero, as those without data are, are left out."""
    rank = len(anchors)
    key = _Key([_name(dataset, k, int(row)) for k, row in enumerate(anchors)], _colours(rank))
    heights = [max(4.6, 0.24 * min(rank, _MAX_NAMED))]
    if dataset.image_shape is not None:
        heights.append(_map_grid(dataset.image_shape, rank)[2])
    figure = _NotebookFigure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    panels = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    spectra, simplex = panels[0].subplots(1, 2, width_ratios=(3, 2))
    _draw_anchors(spectra, dataset, np.asarray(basis, float), key)
    shares = _shares(weights)
    _draw_rows(simplex, shares[np.isfinite(shares[:, 0])], key)
    if dataset.image_shape is not None:
        _draw_maps(panels[1], dataset, anchors, shares, key)
    return figure


def _shares(weights: _Floats) -> _Floats:
    """Each row's weights over their sum, or NaN if it has none. A lone weight stays as it is."""
    totals = weights @ np.ones((weights.shape[1], 1))
    scale = totals if weights.shape[1] > 1 else 1.0
    shares: _Floats = weights / np.where(totals > 0, scale, np.nan)
    return shares


def _colours(rank: int) -> _Floats:
    paired = colormaps["tab20"](np.arange(20))[:, :3]
    return np.concatenate([paired[::2], paired[1::2]])[np.arange(rank) % 20]


def _literal(text: str) -> str:
    """A user's text, short, with nothing read as mathtext and nothing that the font lacks."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if len(text) > _MAX_NAME_LENGTH:
        text = f"{text[: _MAX_NAME_LENGTH - 1]}…"
    drawable = (c if c.isprintable() and font.get_char_index(ord(c)) else "?" for c in text)
    return "".join(drawable).replace("$", r"\$")


def _name(dataset: Dataset, k: int, row: int) -> str:
    label = dataset.label(row)
    if isinstance(label, tuple):
        return f"{k}: line {label[0]}, sample {label[1]}"
    return f"{k}: {_literal(label)} (row {row})" if label else f"{k}: row {row}"


def _wavelengths(dataset: Dataset) -> _Floats | None:
    """The column labels, if they are numbers in order but for a spectrometer's few overlaps."""
    try:
        numbers = np.array(
            [label.replace(",", ".") for label in dataset.column_labels or ()], float
        )
    except ValueError:
        return None
    if len(numbers) < 2 or not np.isfinite(numbers).all():
        return None
    return numbers if abs(np.sign(np.diff(numbers)).mean()) >= 0.8 else None


def _draw_anchors(axes: Axes, dataset: Dataset, basis: _Floats, key: _Key) -> None:
    rank, columns = basis.shape
    wavelengths = _wavelengths(dataset)
    bands = np.arange(columns) if dataset.bands is None else dataset.bands
    positions = (bands if wavelengths is None else wavelengths).astype(float)
    breaks = np.diff(bands) > 1
    if wavelengths is not None and columns > _MAX_NAMED:
        steps = np.abs(np.diff(wavelengths))
        around = np.maximum(np.r_[steps[1:], 0], np.r_[0, steps[:-1]])
        breaks |= steps > 4 * around  # bands that were removed before the file was saved
    is_spectrum = wavelengths is not None or dataset.image_shape is not None
    if rank <= _MAX_CURVES and (is_spectrum or columns <= _MAX_PIXELS):
        _draw_curves(axes, positions, np.flatnonzero(breaks) + 1, basis, key)
    else:
        _draw_strips(axes, positions, np.flatnonzero(breaks) + 1, basis, key)
    axes.spines[["top", "right"]].set_visible(False)
    if wavelengths is not None:
        if dataset.wavelength_unit is not None:
            unit = dataset.wavelength_unit
            axes.set_xlabel(f"wavelength ({_literal(unit)})" if unit else "wavelength")
    elif dataset.column_labels is not None and columns <= _MAX_NAMED:
        names = [_literal(label) for label in dataset.column_labels]
        axes.set_xticks(positions, names, rotation=40, ha="right", rotation_mode="anchor")
    else:
        axes.set_xlabel("column" if dataset.image_shape is None else "band")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _draw_curves(
    axes: Axes, x: _Floats, breaks: NDArray[np.intp], basis: _Floats, key: _Key
) -> None:
    marker = "o" if len(x) <= _MAX_NAMED else ""
    x, curves = np.insert(x, breaks, np.nan), np.insert(basis, breaks, np.nan, axis=1)
    for curve, name, colour in zip(curves, key.names, key.colours, strict=True):
        axes.plot(x, curve, color=colour, label=name, linewidth=1.4, marker=marker, markersize=4)
    axes.set_title("Anchors")
    # Below the axes, where it hides no curve.
    columns = 3 if max(map(len, key.names)) < 26 else 2
    axes.figure.legend(loc="outside lower left", ncols=columns, frameon=False, fontsize="small")


def _draw_strips(
    axes: Axes, x: _Floats, breaks: NDArray[np.intp], basis: _Floats, key: _Key
) -> None:
    """One strip an anchor, where curves would hide each other. Pooling by maximum keeps peaks."""
    shown = basis[:_MAX_NAMED]
    starts = np.union1d(np.arange(0, len(x), math.ceil(len(x) / _MAX_PIXELS)), breaks)
    pooled = np.maximum.reduceat(shown, starts, axis=1).clip(min=0)
    pooled *= 0.85 / pooled.max(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    gaps = np.searchsorted(starts, breaks)
    x, pooled = np.insert(x[starts], gaps, np.nan), np.insert(pooled, gaps, np.nan, axis=1)
    for k, heights in enumerate(pooled):
        axes.fill_between(x, k, k - heights, step="mid", color=key.colours[k], linewidth=0.5)
    axes.set_yticks(np.arange(len(shown)) - 0.4, key.names[: len(shown)], fontsize="small")
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(shown) - 0.8, -1)
    axes.set_title(f"Anchors, each scaled to its peak{_first_of(len(shown), len(basis))}")


def _first_of(shown: int, rank: int) -> str:
    return f" (first {shown} of {rank})" if shown < rank else ""


def _draw_rows(axes: Axes, shares: _Floats, key: _Key) -> None:
    rank = shares.shape[1]
    if rank > 2:
        _draw_simplex(axes, shares, key)
        return
    # The simplex of two anchors is a line, and of one a point.
    top = 1 if rank == 2 else shares.max(initial=1)
    axes.stairs(*np.histogram(shares[:, -1], bins=40, range=(0, top)), fill=True, color="0.55")
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    for position, colour in zip((0, 1)[-rank:], key.colours, strict=True):
        axes.axvline(position, color=colour, linewidth=2)
    if rank == 2:
        axes.set(title="Rows between the anchors", xlabel="share of anchor 1", ylabel="rows")
    else:
        axes.set(title="Rows as multiples of the anchor", xlabel="weight", ylabel="rows")


def _draw_simplex(axes: Axes, shares: _Floats, key: _Key) -> None:
    """Anchors at the corners of a regular polygon, each row at the mean that its shares give."""
    rank = shares.shape[1]
    angles = 2 * np.pi * np.arange(rank) / rank
    corners = np.column_stack([np.sin(angles), np.cos(angles)])
    x, y = (shares @ corners).T
    axes.fill(*corners.T, fill=False, edgecolor="0.7", linewidth=0.8)
    if len(shares) <= _MAX_DOTS:
        size = np.clip(8000 / max(len(shares), 1), 3, 30)
        axes.scatter(x, y, s=size, c=(shares @ key.colours).clip(0, 1), alpha=0.7, linewidths=0)
    else:
        _draw_density(axes, x, y)
    axes.scatter(corners[:, 0], corners[:, 1], s=90, c=key.colours, edgecolors="black", zorder=3)
    for k in range(0, rank, math.ceil(rank / _MAX_NAMED)):
        axes.annotate(str(k), tuple(1.13 * corners[k]), ha="center", va="center")
    low, high = corners.min(axis=0) - 0.2, corners.max(axis=0) + 0.2
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    axes.set_title(f"{len(shares):,} rows in the anchors' simplex{', projected' * (rank > 3)}")


def _draw_density(axes: Axes, x: _Floats, y: _Floats) -> None:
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


def _map_grid(image_shape: tuple[int, int], rank: int) -> tuple[int, int, float]:
    """Rows and columns of maps, and their height in inches."""
    count, tallness = min(rank, _MAX_MAPS), image_shape[0] / image_shape[1]
    rows = math.ceil(count / (2 if tallness < 0.4 else 6))
    columns = math.ceil(count / rows)
    return rows, columns, rows * (min(3.4, max(0.8, tallness * (_WIDTH - 2) / columns)) + 0.6) + 0.3


def _draw_maps(
    panel: SubFigure, dataset: Dataset, anchors: NDArray[Any], shares: _Floats, key: _Key
) -> None:
    maps = dataset.image(shares)
    lines, samples, rank = maps.shape
    step = math.ceil(max(lines, samples) / _MAX_PIXELS)
    rows, columns, _ = _map_grid((lines, samples), rank)
    grid = panel.subplots(rows, columns, squeeze=False).ravel()
    count = min(rank, _MAX_MAPS)
    for k, axes in enumerate(grid[:count]):
        image = axes.imshow(
            maps[::step, ::step, k],
            cmap=colormaps["magma"].with_extremes(bad="0.75"),
            vmin=0,
            vmax=1 if rank > 1 else None,
            extent=(-0.5, samples - 0.5, lines - 0.5, -0.5),
            aspect="equal" if 0.05 < lines / samples < 20 else "auto",
            interpolation="nearest",
        )
        line, sample = np.unravel_index(anchors[k], (lines, samples), order=dataset.image_order)
        ring = {"markerfacecolor": "none", "markeredgewidth": 2, "markersize": 11, "clip_on": False}
        axes.plot(sample, line, "o", markeredgecolor="deepskyblue", **ring)
        axes.set_title(key.names[k], fontsize="medium")
        axes.locator_params(integer=True, nbins=4, min_n_ticks=1)
        axes.tick_params(labelsize="small")
    for axes in grid[count:]:
        axes.set_axis_off()
    quantity = "share" if rank > 1 else "weight"
    panel.colorbar(image, ax=grid, shrink=0.8, label=quantity, panchor=False)
    panel.suptitle(f"Abundances, with each anchor's pixel circled{_first_of(count, rank)}")
