"""Workbooks share the tables' logic; these are the ways in which they differ from text."""

import datetime

import pytest
from openpyxl import Workbook

from qdca_core.errors import InputError
from qdca_core.io import read

TABLE = [["site", "red", "blue"], ["soil", 1.5, 2], ["oak", 3, 0.25]]
VALUES = [[1.5, 2], [3, 0.25]]


@pytest.fixture
def workbook(tmp_path):
    def save(hidden=(), **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_a_table_away_from_the_corner_under_a_title(workbook):
    rows = [["Survey"], [], *([None, *row] for row in TABLE), [], ["Checked in May"]]
    found = read(workbook(data=rows))
    assert found.values.tolist() == VALUES
    assert (found.row_labels, found.column_labels) == (["soil", "oak"], ["red", "blue"])


def test_dates_and_numbers_as_labels_and_text_as_numbers(workbook):
    rows = [["date", 400, 410.5], [datetime.date(2024, 5, 1), "1,5", 2], ["later", 3, 0.25]]
    found = read(workbook(data=rows))
    assert found.values.tolist() == VALUES
    assert (found.label(0), found.column_labels) == ("2024-05-01", ["400", "410.5"])


def test_the_only_visible_sheet_with_a_table_is_read(workbook):
    path = workbook(notes=[["Read me"]], data=TABLE, old=[[9, 1], [1, 9]], hidden=["old"])
    assert read(path).values.tolist() == VALUES
    assert read(path, var="old").values.tolist() == [[9, 1], [1, 9]]


def test_several_tables_are_listed(workbook):
    path = workbook(may=TABLE, june=TABLE)
    with pytest.raises(InputError, match=r"--sheet.*'may' \(3 x 3 sheet\), 'june'"):
        read(path)
    with pytest.raises(InputError, match=r"no 'july'.*'may'"):
        read(path, var="july")


@pytest.mark.parametrize(("cell", "cause"), [(None, "has no value"), ("#DIV/0!", "not a number")])
def test_a_bad_cell_is_named_as_the_sheet_names_it(workbook, cell, cause):
    with pytest.raises(InputError, match=f"sheet 'data': cell C4.*{cause}"):
        read(workbook(data=[*TABLE, ["road", 1, cell]]))


def test_formulas_that_were_never_calculated_are_not_dropped(workbook):
    rows = [[*TABLE[0], "twice"], [*TABLE[1], "=2*B2"], [*TABLE[2], "=2*B3"]]
    with pytest.raises(InputError, match=r"D2.*formula"):
        read(workbook(data=rows))
