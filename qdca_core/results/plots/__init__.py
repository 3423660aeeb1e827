"""The picture of a result: its endmembers, the rows between them, and maps or proportions."""

from dataclasses import replace
from io import BytesIO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from qdca_core.anchoring.rank import RankChoice
from qdca_core.io import Label
from qdca_core.ir import Array
from qdca_core.results.factorization import Factorization
from qdca_core.results.plots import make_up, simplex, spectra, style
from qdca_core.results.unmixing import Unmixing


class _NotebookFigure(Figure):
    """Shows itself in a notebook, which a plain Figure does only once pyplot has drawn."""

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def plot_factorization(result: Factorization) -> Figure:
    dataset, unmixing = result.dataset, result.unmixing()
    if len(result.anchors) == 1:  # every fraction is 1, so the weights say more
        weights = np.where(result.weights > 0, result.weights, np.nan)
        unmixing = replace(unmixing, fractions=weights)
    n, m = dataset.values.shape
    # Mixtures are the columns of a tall table, such as genes by samples, unless it holds spectra.
    is_spectra = dataset.wavelength_unit is not None or (
        m > style.MAX_NAMED and spectra.spectral_axis(dataset) is not None
    )
    by_column = dataset.image_shape is None and n >= m and not is_spectra
    named = zip(result.anchors.tolist(), result.labels, strict=True)
    return plot_unmixing(
        unmixing,
        names=[f"{k}: {_name(row, label)}" for k, (row, label) in enumerate(named)],
        anchors=result.anchors,
        proportions=result.proportions if by_column else None,
        choice=result.rank_choice,
    )


def plot_unmixing(
    unmixing: Unmixing,
    *,
    names: list[str] | None = None,
    anchors: Array | None = None,
    proportions: Array | None = None,
    choice: RankChoice | None = None,
) -> Figure:
    """Rows whose fractions are NaN, as those without data are, are left out."""
    dataset, fractions, rank = unmixing.dataset, unmixing.fractions, len(unmixing.endmembers)
    key = style.Key(names or [f"{k}: {style.literal(n)}" for k, n in enumerate(unmixing.names)])
    heights = {"top": max(4.6, 0.24 * min(rank, style.MAX_NAMED))}
    if dataset.image_shape is not None:
        heights["maps"] = make_up.map_grid(dataset.image_shape, rank)[2]
    elif rank > 1:
        heights["bars"] = 3.2
    if choice is not None:
        heights["rank"] = 2.6
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.06)
    figure = _NotebookFigure(figsize=(style.WIDTH, sum(heights.values())), layout=layout)
    grid = figure.subfigures(len(heights), squeeze=False, height_ratios=list(heights.values()))
    panels = dict(zip(heights, grid[:, 0], strict=True))
    left, right = panels["top"].subplots(1, 2, width_ratios=(3, 2))
    spectra.draw_endmembers(left, dataset, unmixing.endmembers, key)
    simplex.draw_rows(right, fractions[np.isfinite(fractions[:, 0])], key)
    if "maps" in panels:
        make_up.draw_maps(panels["maps"], unmixing, key, anchors)
    elif "bars" in panels:
        bars = fractions.T, dataset.row_labels, key, "Fractions", "row"
        if proportions is not None:
            bars = proportions, dataset.column_labels, key, "Proportions", "column"
        make_up.draw_bars(panels["bars"].subplots(), *bars)
    if choice is not None:
        spectra.draw_singular_values(panels["rank"].subplots(), choice)
    style.add_fallback_fonts(figure)
    return figure


def _name(row: int, label: Label | None) -> str:
    if isinstance(label, tuple):
        return f"line {label[0]}, sample {label[1]}"
    return f"{style.literal(label)} (row {row})" if label else f"row {row}"
