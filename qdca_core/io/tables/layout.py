"""Deciding which rows and columns of a table are the matrix."""

from qdca_core.errors import InputError
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.cells import Kind, as_text, kind, shown
from qdca_core.io.tables.header import find_header
from qdca_core.io.tables.naming import Verdict, is_ordered, judge, names_axis, names_key
from qdca_core.io.tables.rows import Layout, Rows
from qdca_core.io.tables.summaries import names_summary
from qdca_core.io.tables.survey import Survey, at, filled_width

_KEY_ROWS = 100


def find_layout(rows: Rows, options: ReadOptions) -> Layout:
    survey = Survey(rows, options)
    header, start = find_header(survey, options.header)
    stop = survey.count
    while stop > max(start, survey.first + 1) and _is_footer(survey, stop - 1):
        stop -= 1
    body = range(start, stop)
    if not body:
        raise InputError("there are no rows of numbers under the header")
    # R writes no name over the row names, so its header is one cell short.
    short = header is not None and filled_width(header) == survey.right - 1
    if header is not None:
        labelled = survey.left in survey.label_columns
        short &= labelled or (len(header) < survey.width and options.label_columns != 0)
        header = [""] * short + header
        header += [""] * (survey.width - len(header))
    keys = _numeric_keys(survey, header, body, short) if options.label_columns is None else []
    labels = sorted([*survey.label_columns, *keys])
    values = sorted({*survey.value_columns, *_unfilled(survey, header, options)} - {*labels})
    if not values:
        raise InputError("no column of numbers is left beside the labels; try --label-columns 0")
    return Layout(body, survey.width, values, labels, header, survey.decimal)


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
    if kinds[Kind.NUMBER]:
        return len(cells) != survey.width and (kinds[Kind.TEXT] > 0 or survey.rows.follows_gap(row))
    return len(cells) != survey.width or kinds[Kind.TEXT] < columns or survey.rows.follows_gap(row)


def _numeric_keys(survey: Survey, header: list[str] | None, body: range, short: bool) -> list[int]:
    """Columns of numbers that name the rows: IDs, a counter, wavelengths."""
    first, *others = survey.value_columns
    keys = [c for c in survey.value_columns if header and _heads_key(header, c, first)]
    if first in keys or not others:
        return keys
    # Consecutive rows, so that even steps stay even.
    count = max(8, min(_KEY_ROWS, 20_000 // len(others)))
    sample = [survey.rows.cells(row) for row in body[:count]]
    columns = survey.numbers(sample, survey.value_columns).T
    verdict = judge(columns[0], columns[1:])
    name = header[first] if header else None
    if name == "" and first == survey.left:
        verdict = Verdict.UNCLEAR if short and not is_ordered(columns[0]) else Verdict.NAMES
    elif name and verdict is Verdict.NAMES:
        verdict = Verdict.UNCLEAR  # It has a name of its own, so it may be a measured variable.
    if verdict is Verdict.UNCLEAR:
        opening = ", ".join(shown(at(cells, first)) for cells in sample[:3])
        before = sum(column < first for column in survey.label_columns)
        raise InputError(
            f"column {first + 1} ({opening}...) could be row names or data; say which with "
            f"--label-columns {before + 1} or --label-columns {before}"
        )
    return [first, *keys] if verdict is Verdict.NAMES else keys


def _heads_key(header: list[str], column: int, first: int) -> bool:
    name = as_text(header[column])
    return names_key(name) and header.count(name) == 1 and (column == first or not names_axis(name))
