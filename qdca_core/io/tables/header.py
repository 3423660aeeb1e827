"""Finding a table's header, if it has one, and the row at which its data start."""

import re

from qdca_core.errors import InputError
from qdca_core.io.tables.cells import Cell, Kind, as_text, is_quantity, kind, shown
from qdca_core.io.tables.naming import Verdict, is_ordered, judge, names_axis, names_key
from qdca_core.io.tables.survey import Survey, at, filled_width

_ENVI_PLOT_COLUMN = re.compile(r"Column \d+: (.*?)(?:~~.*)?")
_UNITS = re.compile(r"|#.*|[(\[]?units?[)\]]?:?", re.IGNORECASE)


def find_header(survey: Survey, declared: bool | None) -> tuple[list[str] | None, int]:
    """The header's cells and the first row of data. Whatever is above both is a title."""
    if names := _envi_plot_names(survey):
        return names, survey.first
    above = _text_header(survey)
    if declared is None:
        numeric = _first_row_is_header(survey, has_text_header=above is not None)
    else:
        numeric = declared and above is None
    if numeric:
        return _names(survey, survey.first), survey.first + 1
    if above is None:
        return None, _first_data_row(survey)
    row, start = above
    return (None if declared is False else _names(survey, row)), start


def _names(survey: Survey, row: int) -> list[str]:
    names = [as_text(cell) for cell in survey.rows.cells(row)]
    # numpy.savetxt writes its header as a comment.
    if names[0] == "#" and len(names) > survey.width:
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]


def _envi_plot_names(survey: Survey) -> list[str] | None:
    """ENVI's text export lists its columns one a line."""
    lines = [" ".join(map(as_text, survey.rows.cells(row))) for row in range(survey.first)]
    names = [match[1] for match in map(_ENVI_PLOT_COLUMN.fullmatch, lines) if match]
    return names if len(names) == survey.width else None


def _is_text_row(survey: Survey, row: int) -> bool:
    cells = survey.rows.cells(row)
    if filled_width(cells) == survey.right - 1 > 1 and survey.left in survey.label_columns:
        cells = ["", *cells]
    kinds = survey.kinds(cells)
    return 2 * kinds[Kind.TEXT] >= len(survey.value_columns) and (
        filled_width(cells) >= max(survey.value_columns[-1], min(2, survey.right))
        and kinds[Kind.TEXT] + kinds[Kind.NUMBER] >= min(2, len(survey.value_columns))
    )


def _text_header(survey: Survey) -> tuple[int, int] | None:
    """The best of the rows of text nearest above the numbers, and the row after its units."""
    run: list[int] = []
    for row in reversed(range(survey.first)):
        if _is_text_row(survey, row):
            run.append(row)
        elif run:
            break
    if not run:
        return None

    def has_readings(row: int) -> bool:
        return any(kind(cell) is Kind.NUMBER or is_quantity(cell) for cell in cells(row))

    def merit(row: int) -> tuple[bool, bool, int]:
        names = {at(cells(row), column) for column in survey.value_columns} - {""}
        return len(_names(survey, row)) <= survey.width, not has_readings(row), len(names)

    def is_units(row: int) -> bool:
        labels = (as_text(at(cells(row), column)) for column in survey.label_columns)
        return row in run and not has_readings(row) and all(map(_UNITS.fullmatch, labels))

    cells = survey.rows.cells
    header = max(run, key=merit)
    start = header + 1
    while is_units(start):
        start += 1
    return header, start


def _first_row_is_header(survey: Survey, has_text_header: bool) -> bool:
    if not survey.below:
        return False
    cells = survey.rows.cells(survey.first)
    corner = as_text(at(cells, survey.left))
    if has_text_header:
        return names_axis(corner)
    verdict = _judge_corner(survey, cells, corner)
    if verdict is None:
        columns = survey.value_columns
        verdict = judge(survey.numbers([cells], columns)[0], survey.numbers(survey.below, columns))
    if verdict is Verdict.UNCLEAR:
        opening = ", ".join(shown(cell) for cell in cells[survey.left : survey.left + 4])
        raise InputError(
            f"line {survey.rows.lines[survey.first]} ({opening}...) could be column names or data; "
            "say which with --header or --no-header"
        )
    return verdict is Verdict.NAMES


def _judge_corner(survey: Survey, cells: list[Cell], corner: str) -> Verdict | None:
    """What the first row's words and its first cell show. None if they are like any other's."""
    column_below = [at(cells, survey.left) for cells in survey.below]
    if corner not in column_below and (names_key(corner) or corner.startswith("# ")):
        return Verdict.NAMES
    if corner == "#" and len(cells) > survey.width:
        return Verdict.NAMES
    if survey.left in survey.label_columns:
        one_short = filled_width(cells) == survey.right - 1 and kind(corner) is Kind.NUMBER
        if one_short or (corner == "" and "" not in column_below):
            return Verdict.NAMES
    elif kind(corner) is not Kind.NUMBER:
        names = survey.numbers([cells], survey.value_columns[1:])[0]
        keys = survey.numbers(survey.below, [survey.left])[:, 0]
        if min(len(names), len(keys)) > 2 and is_ordered(names) and is_ordered(keys):
            return Verdict.NAMES
    return Verdict.UNCLEAR if survey.kinds(cells)[Kind.TEXT] else None


def _first_data_row(survey: Survey) -> int:
    """With no header, a row above that has numbers where the data do is data with gaps."""
    start = survey.first
    for row in reversed(range(survey.first)):
        cells = survey.rows.cells(row)
        kinds, corner = survey.kinds(cells), at(cells, survey.left)
        if kind(corner) is Kind.TEXT and (
            survey.rows.follows_gap(row + 1) or re.fullmatch(r"#\D.*|.*[:=]", as_text(corner))
        ):
            break
        if not kinds[Kind.TEXT] and (kinds[Kind.NUMBER] or len(cells) == survey.width > 1):
            only_title = not kinds[Kind.NUMBER] and filled_width(cells) <= survey.left + 1
            start = start if only_title else row
    return start
