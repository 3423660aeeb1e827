"""What the picture of a factorization shows."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from qdca_core.anchoring.fractions import shares
from qdca_core.io import as_dataset
from qdca_core.results.plots import plot_unmixing
from qdca_core.results.unmixing import Unmixing


def mixture(rows, columns, rank):
    rng = np.random.default_rng(0)
    weights, basis = rng.dirichlet(np.ones(rank), rows), rng.random((rank, columns))
    weights[:rank] = np.eye(rank)
    return weights, basis


def plot(weights, basis, **details):
    dataset = replace(as_dataset(weights @ basis), **details)
    return draw(dataset, basis, weights)


def draw(dataset, basis, weights):
    unmixing = Unmixing(
        dataset=dataset,
        endmembers=basis,
        names=(dataset.row_labels or ["water"] * len(basis))[: len(basis)],
        convention="shares",
        fractions=shares(weights),
        residuals=np.linspace(0, 0.1, len(weights)),
        error=0,
    )
    return plot_unmixing(unmixing, anchors=np.arange(len(basis)))


def test_spectra_run_along_wavelengths_with_a_gap_for_bad_bands():
    weights, basis = mixture(9, 4, 3)
    labels = ["400", "410,5", "430", "440"]
    figure = plot(
        weights, basis, column_labels=labels, bands=np.array([0, 1, 3, 4]), wavelength_unit="nm"
    )
    x, y = figure.axes[0].lines[1].get_data()
    assert_array_equal(x, [400, 410.5, np.nan, 430, 440])
    assert_array_equal(y[[0, 1, 3, 4]], basis[1])
    assert figure.axes[0].get_xlabel() == "wavelength (nm)"


def test_rows_sit_between_the_corners_whatever_their_brightness():
    weights = np.array([*np.eye(3), [5, 5, 0], [0, 0, 0]])
    rows, corners = (
        dots.get_offsets() for dots in plot(weights, np.eye(3)).axes[1].collections[:2]
    )
    assert_allclose(rows, [*corners, corners[:2].mean(axis=0)])


@pytest.mark.parametrize("order", "CF")
def test_maps_are_in_the_images_coordinates(order):
    weights, basis = mixture(6, 4, 2)
    weights[5] = 0
    figure = plot(weights, basis, image_shape=(2, 3), image_order=order)
    second = [axes for axes in figure.axes if axes.images][1]
    line, sample = (0, 1) if order == "C" else (1, 0)
    shown = second.images[0].get_array()
    assert shown[line, sample] == 1
    assert np.argwhere(shown.mask).tolist() == [[1, 2]]
    assert second.lines[0].get_xydata().tolist() == [[sample, line]]
    assert second.get_title() == "1: water"
    residual = [axes for axes in figure.axes if axes.images][2].images[0].get_array()
    assert residual[line, sample] == pytest.approx(0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rank", "image"), [(1, (1, 40)), (2, None), (7, (8, 5)), (40, None)])
def test_any_rank_and_any_label_draws_without_a_warning(rank, image):
    names = [r"$\nope{$", "_first", "é\x1b", r"\$", "x" * 500] * 8
    figure = plot(
        *mixture(40, 5, rank), row_labels=names, column_labels=names[:5], image_shape=image
    )
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_label_that_no_font_has_is_spelt_out_with_a_warning():
    with pytest.warns(UserWarning, match="no installed font"):
        figure = plot(*mixture(4, 3, 2), row_labels=["a\U00017000", "b", "c", "d"])
    assert figure.axes[0].lines[0].get_label() == r"0: a\U00017000"


@pytest.mark.filterwarnings("error")
def test_a_label_that_another_font_has_is_drawn_in_it():
    label = "\N{SCRIPT SMALL G}\N{CIRCLED LATIN CAPITAL LETTER A}"  # in Matplotlib's STIX fonts
    figure = plot(*mixture(4, 3, 2), row_labels=[label] * 4, column_labels=[label] * 3)
    assert figure.axes[0].lines[0].get_label() == f"0: {label}"
    figure._repr_png_()


def test_every_row_of_a_large_matrix_is_counted():
    simplex = plot(*mixture(50_000, 3, 4)).axes[1]
    assert simplex.images[0].get_array().sum() == 50_000


def test_one_term_among_many_columns_still_shows():
    basis = sparse.csr_array(([1.0, 2.0], ([0, 1], [7, 30_001])), shape=(2, 41_000))
    figure = draw(as_dataset(basis), basis.toarray(), np.eye(2))
    outline = figure.axes[0].collections[1].get_paths()[0].vertices
    assert len(outline) < 5000
    assert outline[outline[:, 1].argmin(), 0] == pytest.approx(30_001, abs=150)


def test_pyplot_keeps_no_figure():
    figure = plot(*mixture(4, 3, 2))
    assert figure.canvas.manager is None
