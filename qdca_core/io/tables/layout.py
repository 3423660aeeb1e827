"""Deciding which rows and columns of a table are the matrix."""

from itertools import takewhile

from qdca_core.errors import InputError
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.cells import Kind, kind
from qdca_core.io.tables.header import find_header
from qdca_core.io.tables.keys import find_keys
from qdca_core.io.tables.naming import names_place
from qdca_core.io.tables.rows import Layout, Rows
from qdca_core.io.tables.summaries import names_summary
from qdca_core.io.tables.survey import Survey, filled_width


def find_layout(rows: Rows, options: ReadOptions) -> Layout:
    survey = Survey(rows, options)
    header, start = find_header(survey, options.header)
    stop = survey.count
    while stop > max(start, survey.first + 1) and _is_footer(survey, stop - 1):
        stop -= 1
    body = range(start, stop)
    if not body:
        raise InputError("there are no rows of numbers under the header")
    short = header is not None and survey.lacks_corner(header)
    short &= survey.left in survey.label_columns or options.label_columns != 0
    if header is not None:
        header = [""] * short + header
        header += [""] * (survey.width - len(header))
    keys = find_keys(survey, header, body, short) if options.label_columns is None else []
    labels = sorted([*survey.label_columns, *keys])
    values = sorted({*survey.value_columns, *_unfilled(survey, header, options)} - {*labels})
    if not values:
        raise InputError("no column of numbers is left beside the labels; try --label-columns 0")
    naming = [column for column in labels if column < values[0]] or labels[:1]
    if header:  # a gene's coordinates, which can list every exon, are no part of its name
        naming = list(takewhile(lambda column: not names_place(header[column]), naming)) or naming
    keys = [column for column in labels if column < values[0] or column in keys]
    return Layout(body, survey.width, values, naming, keys, header, survey.decimal)


def _unfilled(survey: Survey, header: list[str] | None, options: ReadOptions) -> list[int]:
    """Columns with nothing in the sample. They are spacers, unless empty cells are zeros."""
    if options.missing != "zero":
        return []
    if header is None:
        return list(range(survey.value_columns[0], survey.width))
    return [column for column in range(survey.width) if header[column]]


def _is_footer(survey: Survey, row: int) -> bool:
    cells = survey.rows.cells(row)
    lead = next((cell for cell in cells if cell != ""), "")
    if not isinstance(lead, str) or kind(lead) is not Kind.TEXT:
        return False
    labelled = survey.left in survey.label_columns
    if not labelled and names_summary(lead):
        return True
    kinds, columns = survey.kinds(cells), len(survey.value_columns)
    if 2 * kinds[Kind.NUMBER] > columns:
        return False
    if lead.endswith(":") or lead.split()[0] == "#":
        return True
    if labelled and kinds[Kind.MISSING] == columns and filled_width(cells) == survey.right:
        return False  # a row of NA
    if kinds[Kind.NUMBER]:
        return len(cells) != survey.width and (kinds[Kind.TEXT] > 0 or survey.rows.follows_gap(row))
    return len(cells) != survey.width or kinds[Kind.TEXT] < columns or survey.rows.follows_gap(row)
