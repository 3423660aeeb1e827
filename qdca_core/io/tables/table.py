"""From a table's rows to a Dataset."""

from itertools import takewhile

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import headings
from qdca_core.io.axes import Verdict
from qdca_core.io.dataset import Dataset
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import Screening
from qdca_core.io.selection import lines_of, listing, quoted
from qdca_core.io.tables.body import Body, read_body
from qdca_core.io.tables.cells import is_number
from qdca_core.io.tables.keys import find_keys
from qdca_core.io.tables.layout import Survey
from qdca_core.io.tables.long import reshaped
from qdca_core.io.tables.rows import Layout, Rows


def read_table(rows: Rows, options: ReadOptions) -> Dataset:
    survey = Survey(rows, options)
    layout, unclear = _find_layout(survey, options)
    body = read_body(rows, layout)
    if options.label_columns is None and (matrix := reshaped(body.fields(), options)):
        body.check(options, *lines_of(Dataset(body.values)))
        return matrix
    dataset = _labelled(body, options).noting(*survey.lines_left_out(layout.body))
    screening = Screening(dataset, options, aside=layout.header or ())
    screening.leave_out_clear_cases(corner=layout.header[0] if layout.header else "")
    _ask_about_columns(body, unclear, screening)
    screening.ask_about_rows(screening.doubtful_rows())
    body.check(options, screening.rows, screening.columns)
    return screening.result()


def _find_layout(survey: Survey, options: ReadOptions) -> tuple[Layout, list[int]]:
    """Also the columns of values that could name the rows instead."""
    header, start = survey.find_header(options.header)
    if not (body := range(start, survey.find_end(start))):
        raise InputError("there are no rows of numbers under the header")
    short = header is not None and survey.lacks_corner(header)
    if header is not None:
        header = [""] * (short and (bool(survey.labels) or options.label_columns != 0)) + header
        header += [""] * (survey.width - len(header))
    keys = find_keys(survey, header or [], body, short) if options.label_columns is None else {}
    wanted = {*",".join(options.columns).split(","), *options.columns} - {""}
    keys = {column: keys[column] for column in keys if not (header and header[column] in wanted)}
    labels = sorted(survey.labels + [column for column in keys if keys[column] is Verdict.NAMES])
    values = set(survey.values)
    if options.missing == "zero":  # Otherwise a column with nothing in the sample is a spacer.
        values |= {c for c in range(survey.width) if (header[c] if header else c > min(values))}
    if not (values := values - {*labels}):
        raise InputError("no column of numbers is left beside the labels; try --label-columns 0")
    layout = Layout(body, survey.width, header, sorted(values), labels, survey.decimal)
    return layout, [column for column in keys if keys[column] is Verdict.UNCLEAR]


def _labelled(body: Body, options: ReadOptions) -> Dataset:
    layout = body.layout
    header, values, labels = layout.header, layout.value_columns, layout.label_columns
    numeric = all(is_number(body.texts[column][0]) for column in labels)  # such as x and y
    naming = [column for column in labels if column < values[0]] or labels[: None if numeric else 1]
    if header:  # a gene's coordinates, which can list every exon, are no part of its name
        naming = list(takewhile(lambda c: not headings.names_place(header[c]), naming)) or naming
    chosen = options.columns or options.drop_columns
    reasons: dict[str, list[str]] = {}
    for column, cells in sorted(body.texts.items()):
        name = header[column] if header else ""
        if column in naming and (column < values[0] or is_number(cells[0])):
            reason = "used to label the rows" if is_number(cells[0]) and (name or column) else ""
        elif column in labels and (column < values[0] or is_number(cells[0])):
            reason = "not measurements"
        elif not chosen and (stray := next(filter(is_number, dict.fromkeys(cells)), None)):
            place = body.rows.place(int(body.origins[cells.index(stray)]), column)
            raise InputError(
                f"{place} has a number in a column that is mostly text or empty; leave such "
                "columns out with --columns all, or if empty cells mean zero, say --missing zero"
            )
        else:
            reason = "no numbers there" if column not in naming and (name or any(cells)) else ""
        reasons.setdefault(reason, []).append(quoted(name) if name else f"{column + 1} of the file")
    notes = [f"Left out {listing('column', reasons[why])}: {why}." for why in reasons if why]
    parts = [body.texts[column] for column in naming]
    joined = (", ".join(filter(None, cells)) for cells in zip(*parts, strict=True))
    row_labels = parts[0] if len(parts) == 1 else list(joined) or None
    names = header and [header[column] for column in values]
    return Dataset(body.values, row_labels=row_labels, column_labels=names, notes=tuple(notes))


def _ask_about_columns(body: Body, unclear: list[int], screening: Screening) -> None:
    values, labels = body.layout.value_columns, body.layout.label_columns
    # Such as "gene, start, end, strand" before the counts, or "symbol, entrez" after them.
    runs = np.searchsorted(labels, values)
    apart = runs != runs.max() - np.bincount(runs)[::-1].argmax()
    if (series := headings.in_series(screening.columns.labels or ())) is not None:
        apart &= ~series
    doubts = dict.fromkeys(np.flatnonzero(apart).tolist(), "set apart by text")
    doubts |= screening.doubtful_columns()
    doubts |= {values.index(column): "could name the rows" for column in unclear}
    # --label-columns would make data of any numbers that label the rows from the right.
    keyed_last = any(is_number(body.texts[c][0]) for c in labels if c > values[-1])
    screening.ask_about_columns(doubts, () if keyed_last else runs + np.arange(len(values)))
