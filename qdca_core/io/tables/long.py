"""Long layouts, with one value a line: gene, sample, count; or x, y, shift, intensity."""

import numpy as np

from qdca_core.io.dataset import Dataset
from qdca_core.io.options import ReadOptions
from qdca_core.io.pivot import Field, pivot
from qdca_core.io.selection import Lines, select
from qdca_core.io.tables.body import Body

_MOST_FIELDS = 8


def reshaped(body: Body, options: ReadOptions) -> Dataset | None:
    """The matrix, if the other columns say where in it each value of the last, or first, goes."""
    layout, dropped = body.layout, ",".join(options.drop_columns).split(",")
    if len(layout.value_columns) + len(layout.label_columns) > _MOST_FIELDS:
        return None
    names = layout.header or [f"column {column + 1}" for column in range(layout.width)]
    cells = {c: body.texts[c] for c in layout.label_columns if names[c] or c > 0}
    columns = cells | dict(zip(layout.value_columns, body.values.T, strict=True))
    fields = {c: Field(names[c], columns[c]) for c in sorted(columns) if names[c] not in dropped}
    numeric = [column for column in layout.value_columns if column in fields]
    for column in dict.fromkeys(numeric[-1:] + numeric[:1]):
        keys = [field for c, field in fields.items() if c != column]
        if matrix := pivot(keys, fields[column], options.missing):
            read = Lines("column", None, np.isin(layout.value_columns, numeric))
            body.check(options, Lines.of("row", None, len(body.values)), read)
            return select(matrix, options, aside=names)
    return None
