"""Small files with known anchors, each of a kind that is easy to misread."""

import pytest

import qdca_core as qdca
from tests.io.saved import answered

GENES, SPECTRA, PIXELS = [3, 10, 17], [2, 5, 9], [7, 18, 25]
CLEAR = {
    **dict.fromkeys(
        [
            "genes_plain.tsv",
            "genes_entrez_last.tsv",
            "htseq_no_underscores.tsv",
            "gct13_wide.gct",
            "gct13_numeric_meta.gct",
            "gct13_no_meta.gct",
            "gct12_na_description.gct",
            "counts.h5ad",
            "counts.tab.gz",
            "tenx_prefix",
            "tenx_mixed_gz/matrix.mtx",
            "tenx_antibody/matrix.mtx",
        ],
        GENES,
    ),
    **dict.fromkeys(
        [
            "raman_long_map.txt",
            "axis_in_column.mat",
            "axis_in_column.txt",
            "type_rows.tab",
            "units_row.txt",
            "labspec_map.txt",
            "dataset_object.mat",
        ],
        SPECTRA,
    ),
    **dict.fromkeys(
        ["plain.tif", "internal_mask.tif", "gdal_bbl.tif", "mostly_empty_bands.tif"], PIXELS
    ),
    "pairs_shifted.csv": [0, 1, 2],
}
ASKED = {
    **dict.fromkeys(["genes_length_last.tsv", "width.tsv", "genes_stats_last.tsv"], GENES),
    "numeric_header.csv": [0, 1, 3],
    "labspec_cp1252.txt": SPECTRA,
}
TRANSPOSED = ("counts.h5ad", "axis_in_column", "units_row", "pairs_shifted")


@pytest.mark.parametrize(("name", "anchors"), (CLEAR | ASKED).items())
def test_the_anchors_are_right(shared, name, anchors):
    path = shared(f"cases/files/{name}")
    dataset, questions = answered(path, transpose=name.startswith(TRANSPOSED))
    assert len(questions) == (name in ASKED)
    assert sorted(qdca.factor(dataset, 3, seed=0).anchors) == anchors
