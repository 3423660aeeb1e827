"""From a table's rows to a Dataset."""

from itertools import compress, takewhile

import numpy as np

from qdca_core.io import headings
from qdca_core.io.axes import Verdict
from qdca_core.io.dataset import Dataset
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import Screening
from qdca_core.io.selection import lines_of, listing, quoted
from qdca_core.io.tables.body import Body
from qdca_core.io.tables.cells import is_number
from qdca_core.io.tables.keys import find_keys
from qdca_core.io.tables.layout import Survey
from qdca_core.io.tables.long import reshaped
from qdca_core.io.tables.rows import Layout, Rows


def read_table(rows: Rows, options: ReadOptions) -> Dataset:
    survey = Survey(rows, options)
    layout, unclear = _find_layout(survey, options)
    body = Body(rows, layout)
    if options.label_columns is None and (matrix := reshaped(body, options)):
        body.check(options, *lines_of(Dataset(body.values)))
        return matrix
    if not (options.columns or options.drop_columns):
        body.check_text_columns()
    dataset = _labelled(body).noting(*survey.lines_left_out(layout.body))
    screening = Screening(dataset, options, aside=layout.header)
    screening.leave_out_clear_cases(corner=layout.header[0])
    _ask_about_columns(body, unclear, screening)
    screening.ask_about_rows(screening.doubtful_rows())
    body.check(options, screening.rows, screening.columns)
    return screening.result()


def _find_layout(survey: Survey, options: ReadOptions) -> tuple[Layout, list[int]]:
    """Also the columns of values that could name the rows instead."""
    header, start = survey.find_header(options.header)
    body, short = survey.find_body(start), survey.lacks_corner(header)
    if short and (survey.labels or options.label_columns != 0):
        header = ["", *header]
    header += [""] * (survey.width - len(header))
    keys = find_keys(survey, header, body, short) if options.label_columns is None else {}
    wanted = {*",".join(options.columns).split(","), *options.columns} - {""}
    named = {c for c in keys if keys[c] is Verdict.NAMES and header[c] not in wanted}
    labels, values = {*survey.labels, *named}, {*survey.values}
    if options.missing == "zero":  # Otherwise a column with nothing in the sample is a spacer.
        headed = compress(range(survey.width), header)
        values.update(headed if any(header) else range(min(values), survey.width))
    columns = sorted(values - labels), sorted(labels)
    layout = Layout(body, survey.width, header, *columns, survey.decimal)
    return layout, [column for column in keys if keys[column] is Verdict.UNCLEAR]


def _labelled(body: Body) -> Dataset:
    """The labels before the values name the rows; failing those, the first after, or x and y."""
    layout = body.layout
    header, values, labels = layout.header, layout.value_columns, layout.label_columns
    numeric = [column for column in labels if is_number(body.texts[column][0])]
    naming = [c for c in labels if c < values[0]] or (labels if numeric == labels else labels[:1])
    # A gene's coordinates, which can list every exon, are no part of its name.
    naming = list(takewhile(lambda c: not headings.names_place(header[c]), naming)) or naming
    parts = [body.texts[column] for column in naming]
    joined = (", ".join(filter(None, cells)) for cells in zip(*parts, strict=True))
    row_labels = parts[0] if len(parts) == 1 else list(joined) or None
    names = [header[column] for column in values] if any(header) else None
    evident = [c for c in naming if c not in numeric or (c == 0 and not header[c])]
    others = [c for c in body.texts if c not in evident and (header[c] or any(body.texts[c]))]
    titles = [quoted(header[c]) if header[c] else f"{c + 1} of the file" for c in others]
    notes = (f"Left out {listing('column', titles)}: labels or remarks.",) if others else ()
    return Dataset(body.values, row_labels=row_labels, column_labels=names, notes=notes)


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
