"""The numbers of a finished run, and how they are printed."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from qdca_core.io.dataset import Dataset, Label
from qdca_core.ir import Array, DivideOptions

_LONGEST_HEADING = 24
_SCALARS = ("error", "converged", "shots", "kept", "circuits", "rows_checked", "filled", "seed")


@dataclass(frozen=True)
class Settings:
    """The arguments of a run, apart from its matrix, rank and seed."""

    backend: str
    strategy: str
    max_shots: int | None
    circuit: DivideOptions
    packages: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Factorization:
    """A separable factorization: X is about `weights @ basis`."""

    anchors: Array
    """The r anchor rows, as indices into X, or into a cube's pixels; see also `labels`."""
    basis: Array
    """`X[anchors]`, dense."""
    weights: Array
    """The non-negative n x r weights. Rows without data have zeros."""
    error: float
    """|X - weights @ basis| / |X|, in the Frobenius norm."""
    converged: bool
    """False if the budget ran out before the evidence settled the anchors."""
    shots: int
    """All shots, rejected ones included."""
    kept: int
    """The shots that passed post-selection."""
    circuits: int
    rows_checked: int
    """Distinct rows that the selection read classically, scoring rows included."""
    filled: int
    """How many anchors are placeholders, as the samples named too few rows. 0 if converged."""
    seed: int
    """Pass it to `factor` to repeat the run."""
    settings: Settings
    dataset: Dataset

    @property
    def labels(self) -> list[Label | None]:
        """Each anchor's row label, or (line, sample) in a cube; None if it has neither."""
        return [self.dataset.label(row) for row in self.anchors.tolist()]

    @property
    def abundances(self) -> Array:
        """A cube's weights as (lines, samples, r) maps."""
        return self.dataset.image(self.weights)

    def summary(self) -> dict[str, object]:
        """The anchors and the scalar fields, as plain values for JSON."""
        return {
            "anchors": self.anchors.tolist(),
            "labels": self.labels,
            **{name: getattr(self, name) for name in _SCALARS},
            "backend": self.settings.backend,
            "strategy": self.settings.strategy,
        }

    def facts(self) -> list[tuple[str, str]]:
        """The result in words, as (heading, text) lines."""
        named = (
            f"row {row}" if label is None else f"row {row} ({_in_words(label)})"
            for row, label in zip(self.anchors.tolist(), self.labels, strict=True)
        )
        placeholders = f"; the samples named too few rows, so {self.filled} are placeholders"
        return [
            ("matrix", _extent(self.dataset)),
            *((f"anchor {k}", name) for k, name in enumerate(named)),
            ("error", f"{self.error:.3%}" if self.error >= 1e-5 else f"{self.error:.1e}"),
            ("converged", "yes" if self.converged else f"no{placeholders if self.filled else ''}"),
            ("shots", f"{self.shots:,} in {self.circuits:,} circuits, {self.kept:,} kept"),
            ("rows checked", f"{self.rows_checked:,} of {len(self.weights):,}"),
            ("run", f"{self.settings.strategy} on {self.settings.backend}, seed {self.seed}"),
        ]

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


def _extent(dataset: Dataset) -> str:
    """What was taken as data, so that a column of annotations among it is noticed."""
    rows, columns = dataset.values.shape
    text = f"{rows:,} x {columns:,}"
    if names := dataset.column_labels:
        first, last = (_in_words(name[:_LONGEST_HEADING]) for name in (names[0], names[-1]))
        text += f", columns {first} to {last}"
    if dataset.usable is not None:
        text += f"; {rows - dataset.usable.sum():,} of the rows left out"
    return text


def _in_words(label: Label) -> str:
    if isinstance(label, tuple):
        return f"line {label[0]}, sample {label[1]}"
    return label if label.isprintable() else repr(label)  # no escape codes reach a terminal
