"""Numbers that laboratory software writes beside its measurements are not taken for data."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from qdca_core.errors import InputError
from qdca_core.io import read

COUNTS = np.random.default_rng(0).integers(0, 900, (12, 10))
SAMPLES = ",".join("abcdefghij")
BANDS = range(900, 1000, 10)


def body(lead="G{i}", tail=""):
    """The counts, between cells that may use the row's number, a scrambled one, and its sum."""
    return "".join(
        f"{lead},{','.join(map(str, row))}{tail}\n".format(i=i, k=i * 37 % 23, total=row.sum())
        for i, row in enumerate(COUNTS)
    )


@pytest.fixture
def table(tmp_path):
    def read_text(text, name="t.csv", **options):
        (tmp_path / name).write_text(text)
        return read(tmp_path / name, **options)

    return read_text


PLAIN = f"gene,{SAMPLES}\n{body()}"
CLEAR = {
    "featureCounts": f"Geneid,Chr,Start,End,Strand,Length,{SAMPLES}\n"
    + body("G{i},chr1,1{k},9{k},+,8{k}"),
    "peaks": f"chr,start,end,{SAMPLES}\n" + body("chr1,1{k},9{k}"),
    "mass features": f"mz,rt,{SAMPLES}\n" + body("1{k}.25,{k}.5"),
    "chemical shifts": f"ppm,{SAMPLES}\n" + body("{i}.5"),
    "total counts": f"gene,{SAMPLES},Total counts\n" + body(tail=",{total}"),
    "map": f",,{','.join(map(str, BANDS))}\n" + body("{i}.5,{k}.5"),
    "units": f"conc,{','.join(f'{band} nm' for band in BANDS)}\n" + body("{k}.5"),
    "R": f"octane,{','.join(f'X{band}' for band in BANDS)}\n" + body("8{k}.5"),
    "GEO": f"!Sample_taxid{',9606' * 10}\n!series_matrix_table_begin\nID_REF,{SAMPLES}\n"
    + body("78{k}")
    + "!series_matrix_table_end\n",
}


@pytest.mark.parametrize("text", CLEAR.values(), ids=CLEAR)
def test_annotations_are_left_out(table, text):
    assert_array_equal(table(text).values, COUNTS)


def test_coordinates_label_only_rows_that_have_no_name(table):
    assert table(CLEAR["featureCounts"]).label(0) == "G0"
    assert table(CLEAR["peaks"]).label(0) == "chr1, 10, 90"


def test_a_gct_file(table):
    text = f"#1.2\n12,10\nName,Description,{SAMPLES}\n" + body("ENSG{i},G{i}")
    assert_array_equal(table(text.replace(",", "\t"), "t.gct").values, COUNTS)


HOURS = "0,0,2,2,6,6,24,24,48,48"


@pytest.mark.parametrize(
    ("text", "flag", "as_names", "as_data"),
    [
        (
            f"gene,length,{SAMPLES}\n" + body("G{i},8{k}"),
            "--label-columns 2",
            {"label_columns": 2},
            {"label_columns": 1},
        ),
        (f"Symbol,{HOURS}\n{body()}", "--no-header", {"header": True}, {"header": False}),
        *(
            (
                f"gene,{SAMPLES}\n{corner},{HOURS}\n{body()}",
                "--drop-rows",
                {"skip_lines": 1, "header": True},
                {"header": True},
            )
            for corner in ("dose", "")
        ),
    ],
)
def test_what_may_be_either_is_asked(table, text, flag, as_names, as_data):
    with pytest.raises(InputError, match=flag):
        table(text)
    assert_array_equal(table(text, **as_names).values, COUNTS)
    assert table(text, **as_data).values.size > COUNTS.size


def test_unassigned_reads_are_not_genes(table):
    text = f"{PLAIN}__no_feature{',90000' * 10}\n"
    assert table(text).usable.tolist() == [True] * 12 + [False]
    assert_array_equal(table(text, transpose=True).values, COUNTS.T)


def test_a_last_row_of_na_is_no_footer(table):
    with pytest.raises(InputError, match=r"line 14.*no value"):
        table(f"{PLAIN}G12{',NA' * 10}\n")


@pytest.mark.parametrize("shift", [0, 2, 70])
def test_a_wavelength_column_for_each_sample_must_be_the_same_axis(table, shift):
    pairs = "".join(f"{band},0.{band % 7},{band + shift},0.{band % 9}\n" for band in BANDS)
    if shift < 5:
        assert table(f"nm,oak,nm,ash\n{pairs}").column_labels == ["oak", "ash"]
    else:
        with pytest.raises(InputError, match="up to 70 from the first"):
            table(f"nm,oak,nm,ash\n{pairs}")


@pytest.mark.parametrize("words", ["apple,pear,group", "cell,protein,gene", "class,time,label"])
def test_counts_of_words_that_could_be_headings_are_data(table, words):
    rows = "".join(f"d{i},{a % 9},{b % 9},{c % 9}\n" for i, (a, b, c) in enumerate(COUNTS[:, :3]))
    assert table(f"doc,{words}\n{rows}").column_labels == words.split(",")


def test_an_axis_in_the_last_column(table):
    rows = "".join(f"0.{band % 7},0.{band % 9},{band}\n" for band in BANDS)
    assert table(f"oak,ash,nm\n{rows}").label(1) == "910"


@pytest.mark.parametrize("name", ["x.npy", "x.txt"])
def test_an_unnamed_axis_in_the_last_column_is_asked_about(tmp_path, name):
    (np.save if name == "x.npy" else np.savetxt)(tmp_path / name, np.c_[COUNTS.T, BANDS])
    with pytest.raises(InputError, match=r"like an axis.*--drop-columns @12"):
        read(tmp_path / name)
    assert_array_equal(read(tmp_path / name, drop_columns="@12").values, COUNTS.T)


def test_a_total_that_does_not_add_up_is_asked_about(table):
    with pytest.raises(InputError, match="--drop-rows Total"):
        table(f"{PLAIN}Total{',90000' * 10}\n")


@pytest.mark.parametrize("transpose", [False, True])
def test_an_axis_in_a_bare_array(tmp_path, transpose):
    matrix = np.c_[BANDS, COUNTS.T / 1000]
    np.save(tmp_path / "x.npy", matrix if transpose else matrix.T)
    found = read(tmp_path / "x.npy", transpose=transpose)
    assert_array_equal(found.values, COUNTS / 1000)
    assert (found.wavelengths.tolist(), len(found.notes)) == ([*BANDS], 1)


def test_a_long_table_with_gaps_or_repeats(table):
    text = "doc,word,n\na,x,1\na,y,2\nb,x,3\nc,y,4\n"
    with pytest.raises(InputError, match=r"none for 'b' and 'y'.*--missing zero"):
        table(text)
    assert table(text, missing="zero").values.tolist() == [[1, 2], [3, 0], [0, 4]]
    assert table(text, missing="skip").usable.tolist() == [True, False, False]
    with pytest.raises(InputError, match="more than one for 'a' and 'y'"):
        table(f"{text}a,y,7\n")
