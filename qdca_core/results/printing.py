"""How results read in a terminal, a notebook and JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from html import escape

from qdca_core.io import Dataset, Label

_LONGEST_HEADING = 24


class Printed(ABC):
    """Shows itself as a short table."""

    @abstractmethod
    def facts(self) -> list[tuple[str, str]]:
        """The result in words, as (heading, text) lines."""

    def __repr__(self) -> str:
        return aligned(self.facts())

    def _repr_html_(self) -> str:
        cell = 'style="text-align:left"'
        rows = (
            f"<tr><th {cell}>{heading}</th><td {cell}>{escape(text)}</td></tr>"
            for heading, text in self.facts()
        )
        return f"<table><caption>QDCA result</caption>{''.join(rows)}</table>"


def aligned(facts: Iterable[tuple[str, object]]) -> str:
    """One line per (heading, value), in two columns."""
    words = {True: "yes", False: "no"}
    return "\n".join(
        f"{heading:<13} {words[value] if isinstance(value, bool) else value}"
        for heading, value in facts
    )


def taken_as_data(dataset: Dataset) -> dict[str, object]:
    """What `extent` says, as plain values for JSON."""
    names = dataset.column_labels
    return {
        "shape": list(dataset.values.shape),
        "first_column": names[0] if names else None,
        "last_column": names[-1] if names else None,
        "rows_left_out": 0 if dataset.usable is None else int((~dataset.usable).sum()),
    }


def extent(dataset: Dataset) -> str:
    """What was taken as data, so that a column of annotations among it is noticed."""
    rows, columns = dataset.values.shape
    text = f"{rows:,} x {columns:,}"
    if names := dataset.column_labels:
        first, last = (in_words(name[:_LONGEST_HEADING]) for name in (names[0], names[-1]))
        text += f", columns {first} to {last}"
    if dataset.usable is not None:
        text += f"; {rows - dataset.usable.sum():,} of the rows left out"
    return text


def in_words(label: Label) -> str:
    if isinstance(label, tuple):
        return f"line {label[0]}, sample {label[1]}"
    return label if label.isprintable() else repr(label)  # no escape codes reach a terminal


def percent(error: float) -> str:
    return f"{error:.3%}" if error >= 1e-5 else f"{error:.1e}"
