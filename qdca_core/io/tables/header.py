"""Finding a table's header, if it has one, and the row at which its data start."""

import re
from collections.abc import Callable
from functools import partial

from qdca_core.errors import InputError
from qdca_core.io.tables.cells import Cell, Kind, as_text, is_quantity, kind, shown
from qdca_core.io.tables.naming import (
    Verdict,
    is_axis,
    is_ordered,
    judge,
    names_axis,
    names_design,
    names_key,
    names_subject,
)
from qdca_core.io.tables.survey import Survey, at, filled_width

_ENVI_PLOT_COLUMN = re.compile(r"Column \d+: (.*?)(?:~~.*)?")
_UNITS = re.compile(r"|#.*|[(\[]?units?[)\]]?:?", re.IGNORECASE)


def find_header(survey: Survey, declared: bool | None) -> tuple[list[str] | None, int]:
    """The header's cells and the first row of data. Whatever is above both is a title."""
    if names := _envi_plot_names(survey):
        return names, survey.first
    above = _text_header(survey)
    # A row with more cells than the table is a sentence.
    fits = above is not None and filled_width(_names(survey, above[0])) <= survey.width
    numeric = _first_row_is_header(survey, fits) if declared is None else declared and not fits
    if numeric:
        return _names(survey, survey.first), survey.first + 1
    if above is None:
        return None, _first_data_row(survey)
    row, start = above
    return (_names(survey, row) if fits and declared is not False else None), start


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
    if survey.lacks_corner(cells) and survey.right > 2:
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
        names = set(map(partial(at, cells(row)), survey.value_columns)) - {""}
        return len(_names(survey, row)) <= survey.width, not has_readings(row), len(names)

    def is_units(row: int) -> bool:
        labels = map(as_text, map(partial(at, cells(row)), survey.label_columns))
        dashes = row < survey.first and set(cells(row)) - {""} == {"-"}
        return dashes or (
            row in run and not has_readings(row) and all(map(_UNITS.fullmatch, labels))
        )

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
    columns = survey.value_columns
    line = survey.numbers([cells], columns)[0]
    verdict = judge(line, survey.numbers(survey.below, columns))
    by_corner = _judge_corner(survey, cells, corner)
    if has_text_header:
        # A title or band names may stand over the wavelengths, but most likely this row is data.
        keyed = by_corner is Verdict.NAMES and (verdict is not Verdict.MEASURED or is_axis(line))
        if names_axis(corner) or keyed or verdict is Verdict.NAMES:
            return True
        unnamed = corner == "" and by_corner is Verdict.NAMES
        if unnamed or _stands_out(survey, corner, names_design):
            place = survey.rows.lines[survey.first]
            raise InputError(
                f"line {place} could be a second row of column names or data; say "
                f"--skip-lines {place - 1} --header if it is names, or --header alone if it is data"
            )
        return False
    if by_corner is None and verdict is Verdict.MEASURED:
        by_corner = Verdict.UNCLEAR if _stands_out(survey, corner, names_subject) else None
    verdict = by_corner or verdict
    if verdict is Verdict.UNCLEAR:
        opening = ", ".join(shown(cell) for cell in cells[survey.left : survey.left + 4])
        raise InputError(
            f"line {survey.rows.lines[survey.first]} ({opening}...) could be column names or data; "
            "say which with --header or --no-header"
        )
    return verdict is Verdict.NAMES


def _stands_out(survey: Survey, corner: str, is_heading: Callable[[str], bool]) -> bool:
    """Whether the first row's label reads as a heading, and the labels below it do not."""
    below = (as_text(at(cells, survey.left)) for cells in survey.below)
    return is_heading(corner) and not any(map(is_heading, below))


def _judge_corner(survey: Survey, cells: list[Cell], corner: str) -> Verdict | None:
    """What the first row's words and its first cell show. None if they are like any other's."""
    column_below = [at(cells, survey.left) for cells in survey.below]
    if corner not in column_below and (names_key(corner) or corner.startswith("# ")):
        return Verdict.NAMES
    if corner == "#" and len(cells) > survey.width:
        return Verdict.NAMES
    if survey.left in survey.label_columns:
        one_short = survey.lacks_corner(cells) and kind(corner) is Kind.NUMBER
        if one_short or (corner == "" and "" not in column_below):
            return Verdict.NAMES
    words = [c for c in survey.value_columns if kind(at(cells, c)) is Kind.TEXT]
    if not words and (corner or survey.left in survey.label_columns):
        return None
    # Such as "octane, 900, 902, ...", or pandas' ", 0, 1, 2" over its row numbers.
    columns = [c for c in survey.value_columns if kind(at(cells, c)) is Kind.NUMBER]
    names = survey.numbers([cells], columns)[0]
    if judge(names, survey.numbers(survey.below, columns)) is Verdict.NAMES:
        return Verdict.NAMES
    keys = survey.numbers(survey.below, [survey.left])[:, 0]
    enough = len(keys) > (4 if corner else 2) and not corner[:1].isdigit()
    if survey.left not in columns and enough and is_ordered(keys) and is_ordered(names):
        return Verdict.NAMES
    return Verdict.UNCLEAR if words or is_ordered(names) else None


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
