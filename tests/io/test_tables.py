"""Delimited text as people save it gives the clean table, or a message with the cause."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qdca_core.errors import InputError
from qdca_core.io import read
from qdca_core.io.delimited import TextRows

VALUES = [[1500.5, 2, 0.25], [3, 0.5, 7], [0, 12, 1.75]]
ROWS, COLUMNS = ["soil", "oak 2", "road"], ["red", "green", "blue"]
HEADER = "site,red,green,blue\n"
BODY = "soil,1500.5,2,0.25\noak 2,3,0.5,7\nroad,0,12,1.75\n"
CLEAN = HEADER + BODY
BARE = "1500.5,2,0.25\n3,0.5,7\n0,12,1.75\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SPECTRA = np.random.default_rng(0).random((12, 10)).round(4)
WAVELENGTHS = [str(400 + 10 * band) for band in range(10)]


@pytest.fixture(params=["csv", "pyarrow"])
def table(tmp_path, request, monkeypatch):
    if request.param == "pyarrow":
        monkeypatch.setattr("qdca_core.io.delimited._WORTH_IMPORTING_ARROW", 0)

    def read_text(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read(tmp_path / "t.csv", **options)

    return read_text


def joined(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


LABELLED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes after spaces": CLEAN.replace("oak 2", ' "oak 2"'),
    "aligned": CLEAN.replace("oak 2", '"oak 2"').replace(",", "   "),
    "decimal commas": GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "points for thousands": GERMAN.replace("1500", "1.500"),
    "spaces for thousands": GERMAN.replace("1500", "1\u202f500"),
    "commas for thousands": CLEAN.replace("1500.5", '"1,500.5"'),
    "apostrophes for thousands": CLEAN.replace("1500", "1'500"),
    "quoted decimal commas": joined([f'"{c}"' for c in r.split(";")] for r in GERMAN.splitlines()),
    "percent": CLEAN.replace("0.25", "25%"),
    "title": "Field survey, May 2024\n\n" + CLEAN,
    "padded title": "Field survey,,,\n,,,\n" + CLEAN,
    "title as wide as the table": "Oak, ash, elm, and more\n" + CLEAN,
    "settings": "Operator,Kim\nExposure,100\n" + CLEAN,
    "inch mark": '5" lens\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "units": HEADER + ",mg,mg,g\n" + BODY,
    "dashes for units": HEADER + ",-,-,-\n" + BODY,
    "groups over the header": ",visible,visible,visible\n" + CLEAN,
    "comment": CLEAN.replace("road", "# second day\nroad"),
    "header again": CLEAN.replace("road", HEADER + "road"),
    "footer": CLEAN + "\nExported 2024-05-01 by LabSoft 2.0\n",
    "padded footer": CLEAN + "Rows:,3,,\n",
    "totals": CLEAN + "Total,1503.5,14.5,9\nMean,501.2,4.8,3\n",
    "column of totals": joined(
        zip(CLEAN.splitlines(), ["Total", 1502.75, 10.5, 13.75], strict=True)
    ),
    "remarks": joined(zip(CLEAN.splitlines(), ["note", "wet", "", "dry"], strict=True)),
    "remarks with no heading": HEADER + BODY.replace("\n", ",ok\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas in the body": HEADER + BODY.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "pandas": CLEAN.removeprefix("site"),
    "R": CLEAN.removeprefix("site,"),
    "R through a spreadsheet": "red,green,blue,\n" + BODY,
}


@pytest.mark.parametrize("text", LABELLED.values(), ids=LABELLED)
def test_each_form_gives_the_clean_table(table, text):
    found = table(text)
    assert (found.values.tolist(), found.row_labels, found.column_labels) == (VALUES, ROWS, COLUMNS)


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        (BARE, None, None),
        (BARE.replace(",", " ").replace(".", ","), None, None),
        ("Run 5 of the second day\n" + BARE.replace(",", " ") + "END\n", None, None),
        ("Run 5\n" + BARE + "Total,1503.5,14.5,9\n", None, None),
        ("red,green,blue\n" + BARE, None, COLUMNS),
        ("# red,green,blue\n" + BARE, None, COLUMNS),
        (("# red,green,blue\n" + BARE).replace(",", " "), None, COLUMNS),
        (BODY, ROWS, None),
        ("Samples,3\n\n" + BODY, ROWS, None),
        ("Samples,3,,\n,,,\n" + BODY, ROWS, None),
        ('"Samples","3","",""\n"","","",""\n' + BODY, ROWS, None),
        (joined(zip(BARE.split(), ROWS, strict=True)), ROWS, None),
        ("Class,443,561,865\n" + BODY, ROWS, ["443", "561", "865"]),
        ("gene,907,101,205\n" + BODY, ROWS, ["907", "101", "205"]),
        ("Oak, ash, elm, yew\nsample,4430,5610,8650\n" + BODY, ROWS, ["4430", "5610", "8650"]),
        ("443,561,865\n" + BODY, ROWS, ["443", "561", "865"]),
        (pd.DataFrame(VALUES).to_csv(), list("012"), list("012")),
        (pd.DataFrame(VALUES, columns=COLUMNS).to_csv(), list("012"), COLUMNS),
        ("red,green,blue\n" + joined(enumerate(BARE.split(), 1)), list("123"), COLUMNS),
    ],
)
def test_header_and_labels_are_each_optional(table, text, rows, columns):
    found = table(text)
    assert (found.values.tolist(), found.row_labels, found.column_labels) == (VALUES, rows, columns)


@pytest.mark.parametrize("heading", ["id", "Sample_ID", "patientId", "Entrez", "No.", "class"])
def test_numeric_ids_are_labels_as_typed(table, heading):
    ids = ["007", "12345678901234567890", "3"]
    found = table(f"{heading},red,green,blue\n" + joined(zip(ids, BARE.split(), strict=True)))
    assert (found.values.tolist(), found.row_labels) == (VALUES, ids)


def test_a_last_column_of_classes_is_not_data(table):
    found = table("red,green,blue,target\n" + joined(zip(BARE.split(), "010", strict=True)))
    assert (found.values.tolist(), found.row_labels) == (VALUES, list("010"))


@pytest.mark.parametrize("names", ["NO,NO2,O3", "red,time,cell", "Na,K,Ca", "a,b,Total"])
def test_measurements_with_suggestive_names_stay(table, names):
    found = table(f"{names}\n{BARE}")
    assert (found.values.tolist(), found.column_labels) == (VALUES, names.split(","))


def test_gene_names_that_look_like_something_else_stay_text(table):
    genes = ["2310009E13", "NAN", "1-Mar", "INF", "TP53", "#1", "MAX"]
    found = table("gene,a,b\n" + joined((gene, i * i % 5, i) for i, gene in enumerate(genes)))
    assert found.row_labels == genes


def test_quoted_labels_keep_separators_and_line_breaks(table):
    found = table(GERMAN.replace("soil", '"a; b, c.\n\n""d"""'))
    assert (found.values.tolist(), found.label(0)) == (VALUES, 'a; b, c.\n\n"d"')


def test_wavelengths_over_bare_spectra_are_the_header(table):
    found = table(joined([WAVELENGTHS, *SPECTRA]))
    assert found.column_labels == WAVELENGTHS
    assert_array_equal(found.values, SPECTRA)


@pytest.mark.parametrize("header", [[], [["Wavelength (nm)", *range(1, 13)]]])
def test_wavelengths_beside_spectra_in_columns_are_labels(table, header):
    rows = [[name, *row] for name, row in zip(WAVELENGTHS, SPECTRA.T, strict=True)]
    found = table(joined(header + rows), transpose=True)
    assert found.column_labels == WAVELENGTHS
    assert_array_equal(found.values, SPECTRA)


def test_named_columns_beside_wavelengths_are_not_spectrum(table):
    rows = [[i % 4, 85.5 - i % 3, *row] for i, row in enumerate(SPECTRA)]
    found = table(joined([["x", "octane", *WAVELENGTHS], *rows]))
    assert (found.column_labels, found.label(1)) == (WAVELENGTHS, "1, 84.5")
    assert_array_equal(found.values, SPECTRA)


@pytest.mark.parametrize(
    "matrix",
    [
        np.arange(1, 10).reshape(3, 3),
        np.arange(100).reshape(10, 10),
        np.eye(4),
        [[1, 0, 0], [0.98, 0.02, 0], [0, 0, 1], [0.45, 0.1, 0.45]],
        [[1, 2, 3]],
        [[1], [5], [2]],
        np.sort(SPECTRA),
    ],
)
def test_small_or_tidy_matrices_are_all_data(table, matrix):
    assert_array_equal(table(joined(matrix)).values, matrix)


@pytest.mark.parametrize(
    ("text", "flag", "answers"),
    [
        ("0,1,2\n" + BARE, "--no-header", {"header": {True: 1500.5, False: 0}}),
        ("Probe A,4430,5610,8650\n" + BODY, "--header", {"header": {True: 1500.5, False: 4430}}),
        ("1.5x,2,3\n" + BARE, "--header", {"header": {True: 1500.5}}),
        ("1,.5,2\n2,.7,1\n3,.1,4\n", "--label-columns 1", {"label_columns": {1: 0.5, 0: 1}}),
        ("year,a\n2020,5\n2020,1\n", "--label-columns 0", {"label_columns": {1: 5, 0: 2020}}),
        (
            "gene,start,strand,a\nx,900,plus,5\ny,70,plus,1\n",
            "--label-columns 3 or --label-columns 1",
            {"label_columns": {3: 5, 1: 900}},
        ),
        (
            "a;b\n1,234;5\n2;7\n",
            "line 2, column 1.*--decimal",
            {"decimal": {",": 1.234, ".": 1234}},
        ),
        ("a\tb\n1.234\t5\n2\t7\n", "--decimal", {"decimal": {".": 1.234, ",": 1234}}),
        ("a;b\n1.234;5\n2;7\n", "--decimal", {"decimal": {".": 1.234, ",": 1234}}),
        ("3 3\n" + BARE.replace(",", " "), "--skip-lines 1", {"skip_lines": {1: 1500.5}}),
        ("a,b\n,5\n2,7\n", "line 2, column 1.*--missing", {"missing": {"zero": 0}}),
    ],
)
def test_an_ambiguous_table_names_the_flag_that_settles_it(table, text, flag, answers):
    with pytest.raises(InputError, match=flag):
        table(text)
    for option, first_values in answers.items():
        for answer, first_value in first_values.items():
            assert table(text, **{option: answer}).values[0, 0] == first_value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("0.5,7", "O.5,7"), "line 3, column 3: 'O.5' is not a number"),
        (CLEAN.replace("1500.5,2,0.25", "lost,lost,lost"), "line 2, column 2: 'lost'"),
        (CLEAN.replace("1500.5,2,0.25", "NA,NA,NA"), "line 2, column 2 has no value"),
        (CLEAN.replace("3,0.5,7", ",,"), "line 3, column 2 has no value"),
        ("soil,1,,\n" + BODY, "line 1, column 3 has no value"),
        (CLEAN.replace("0.5,7", "inf,7"), "'inf' is not a number"),
        ("a,b\n1,<0.1\n7,<0.1\n", "'<0.1' is not a number"),
        ("a,b\n$5,1\n$2,4\n", r"'\$5' is not a number"),
        (GERMAN.replace("1,75", "1.75"), "line 4, column 4.*decimal mark"),
        (CLEAN[:-6], "line 4 has 3 cells where the others have 4"),
        (CLEAN + "oak, red,1,2,3\n", "line 5 has 5 cells"),
        (CLEAN.replace("oak", '"oak'), "line 3 opens a quote"),
        (HEADER, "no table of numbers"),
        ("\n\n", "no table of numbers"),
        ("\0\1\2", "binary"),
    ],
)
def test_a_faulty_table_names_the_place(table, text, cause):
    with pytest.raises(InputError, match=cause):
        table(text)


@pytest.mark.parametrize("footer", ["Rows:,3", "# done,3", "Source,lab,2024"])
def test_a_footer_under_two_columns(table, footer):
    assert table(f"a,b\n5,1\n2,7\n9,4\n{footer}\n").values.tolist() == [[5, 1], [2, 7], [9, 4]]


def test_three_decimals_throughout_are_decimals(table):
    assert table("a\tb\n1.234\t5.000\n2.500\t7.125\n").values[0].tolist() == [1.234, 5]


def test_skipped_rows_keep_their_numbers(table):
    found = table(CLEAN.replace("0.5,7", "NA,7"), missing="skip")
    assert (found.usable.tolist(), found.label(2)) == ([True, False, True], "road")
    assert table(CLEAN.replace("0.5,7", ",7"), missing="skip", transpose=True).usable.tolist() == [
        True,
        False,
        True,
    ]


def test_a_table_that_leaves_its_zeros_empty(table):
    found = table("doc,a,b,c,d\nx,,,,1\ny,2,1,,3\nz,,4,,\n", missing="zero")
    assert found.values.tolist() == [[0, 0, 0, 1], [2, 1, 0, 3], [0, 4, 0, 0]]


def test_rows_far_from_the_sample_are_checked_too(table):
    lines = ["7;0;3;"] * 30_000
    lines[12_345] = "7;0,5;3;"
    assert table("\n".join(lines)).values.sum() == 300_000.5
    lines[23_456] = "7;0;3;9"
    with pytest.raises(InputError, match="line 23457, column 4"):
        table("\n".join(lines))


def test_a_rare_number_in_a_column_of_text_is_not_dropped(table):
    lines = ["7,BDL"] * 3000
    lines[1234] = "7,0.2"
    with pytest.raises(InputError, match="line 1235, column 2"):
        table("\n".join(lines))


def test_a_wide_table_splits_each_line_a_few_times_only(table, monkeypatch):
    split, cells = [], TextRows.cells
    monkeypatch.setattr(TextRows, "cells", lambda rows, row: split.append(row) or cells(rows, row))
    found = table(joined([[f"g{i}" for i in range(2000)], *np.eye(5, 2000)]))
    assert found.values.shape == (5, 2000)
    assert len(split) < 100


@pytest.mark.parametrize("form", ["clean", "decimal commas", "tabs", "remarks", "R", "footer"])
def test_plain_tables_are_not_read_cell_by_cell(table, form, monkeypatch):
    monkeypatch.setattr("qdca_core.io.delimited._WORTH_IMPORTING_ARROW", 0)
    monkeypatch.setattr("qdca_core.io.tables.body.Body._parse", None)
    assert table(LABELLED[form]).values.tolist() == VALUES


def test_quoted_line_breaks_survive_the_ends_of_batches(table, monkeypatch):
    monkeypatch.setattr("qdca_core.io.delimited._BATCH_BYTES", 1)
    monkeypatch.setattr("qdca_core.io.delimited._BATCH_ROWS", 3)
    labels = [f"plot\n{row}" for row in range(len(SPECTRA))]
    found = table(pd.DataFrame(SPECTRA, labels, WAVELENGTHS).to_csv(lineterminator="\n"))
    assert found.row_labels == labels
    assert_array_equal(found.values, SPECTRA)


def test_other_encodings_are_named_not_guessed(tmp_path):
    path = tmp_path / "t.txt"
    for encoding in ("cp1252", "utf-16"):
        path.write_bytes(CLEAN.replace("soil", "Löss").encode(encoding))
        with pytest.raises(InputError, match=f"--encoding {encoding}"):
            read(path)
        assert read(path, encoding=encoding).label(0) == "Löss"
    with pytest.raises(InputError, match="unknown --encoding"):
        read(path, encoding="ansi-ish")


def test_compressed_text(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read(tmp_path / "t.csv.gz").values.tolist() == VALUES


@pytest.mark.parametrize("quick", [True, False])
@given(
    seed=st.integers(0, 10**6),
    labels=st.lists(st.text("ab ,;.\"'\n#=é1\t", max_size=6), min_size=3, max_size=9),
    delimiter=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
)
def test_what_the_csv_module_writes_comes_back(
    tmp_path_factory, quick, seed, labels, delimiter, decimal
):
    values = np.random.default_rng(seed).lognormal(0, 3, (len(labels), 4))
    labels = [f"x{label}y" for label in labels]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(["name", *"pqrs"])
    for label, row in zip(labels, values.tolist(), strict=True):
        writer.writerow([label, *(repr(value).replace(".", decimal) for value in row)])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        if quick:
            patch.setattr("qdca_core.io.delimited._WORTH_IMPORTING_ARROW", 0)
        found = read(path)
    assert found.row_labels == labels
    assert_allclose(found.values, values, rtol=0)


@pytest.mark.parametrize("text", [CLEAN, GERMAN])
@pytest.mark.parametrize("gap", ["", "NA", " n.d.", "-", "NaN"])
def test_gaps_are_read_and_labels_like_them_are_not(table, text, gap):
    found = table(text.replace("12", gap).replace("soil", "NA"), missing="zero")
    assert (found.values.tolist(), found.row_labels[0]) == ([*VALUES[:2], [0, 0, 1.75]], "NA")
