"""GCT 1.2 and 1.3, whose second line gives the size of the matrix and of its metadata."""

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import Screening
from qdca_core.io.selection import listing, quoted
from qdca_core.io.tables.body import Body
from qdca_core.io.tables.cells import as_text, is_text
from qdca_core.io.tables.rows import Layout, Rows, filled_width


def read_rows(rows: Rows, options: ReadOptions) -> Dataset:
    if len(rows.lines) < 4:
        raise InputError("this GCT file is truncated: it ends before its first row")
    old = rows.cells(0)[0] == "#1.2"
    sizes = " ".join(map(as_text, rows.cells(1))).split()
    if len(sizes) not in (2, 2 if old else 4) or not all(map(str.isdecimal, sizes)):
        raise InputError(f"line 2 of this GCT file should be {2 if old else 4} whole numbers")
    height, width, row_fields, column_fields = [*map(int, sizes), int(old), 0][:4]
    header, first = list(map(as_text, rows.cells(2))), 1 + row_fields
    if filled_width(header) != first + width or not width:
        named = filled_width(header) - first
        raise InputError(f"line 2 declares {width:,} samples, and line 3 names {named:,}")
    start, values = 3 + column_fields, list(range(first, first + width))
    decimal = options.decimal or "."
    layout = Layout(range(start, len(rows.lines)), len(header), header, values, [0], decimal)
    body = Body(rows, layout)
    if len(body.values) != height:
        raise InputError(
            f"line 2 declares {height:,} rows, and the file has {len(body.values):,}; "
            "is it truncated, or was it edited?"
        )
    labels = body.texts[0]
    if old or all(map(str.isdecimal, labels)):  # the gene's symbol is then among the metadata
        fields = zip(*(body.texts[column] for column in range(first)), strict=True)
        labels = [", ".join([name, *filter(is_text, more)]) for name, *more in fields]
    metadata = {
        "row": [as_text(rows.cells(row)[0]) for row in range(3, start)],
        "column": [] if old else header[1:first],
    }
    notes = tuple(
        f"Left out {listing(noun, list(map(quoted, names)))}: metadata, as line 2 declares."
        for noun, names in metadata.items()
        if names
    )
    dataset = Dataset(body.values, None, labels, header[first : first + width], notes=notes)
    screening = Screening(dataset, options, aside=header)
    screening.leave_out_counters()
    body.check(options, screening.rows, screening.columns)
    return screening.result()
