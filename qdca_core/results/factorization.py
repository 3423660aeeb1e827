"""The numbers of a finished run, and how they are printed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import numpy as np

from qdca_core.anchoring import fractions as make_up
from qdca_core.anchoring.endmembers import refine_anchors
from qdca_core.anchoring.rank import RankChoice
from qdca_core.anchoring.rows import Rows
from qdca_core.errors import InputError
from qdca_core.io import Dataset, Label, as_dataset
from qdca_core.ir import Array
from qdca_core.ir.divide import whole_number
from qdca_core.results import printing
from qdca_core.results.unmixing import Unmixing, as_library

SCALARS = (
    *("error", "error_floor", "converged", "verdict", "shots", "kept", "circuits", "qubits"),
    *("price_usd", "rows_checked", "filled", "seed"),
)
_LOGGED = (
    "These values look logged, and only unlogged values mix linearly: proportions and markers "
    "need --unlog 2 (or 10, or e; unlog= in read)."
)
_WATCHED_ROWS = 64
_Value = TypeVar("_Value")


class _Deferred(Generic[_Value]):
    """A field that is None, a value, or a function that gives the value on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, result: object, value: _Value | Callable[[], _Value] | None) -> None:
        vars(result)[self._name] = value

    def __get__(self, result: "Factorization | None", owner: type | None = None) -> _Value:
        value: Any = None if result is None else vars(result)[self._name]
        if result is not None and callable(value):
            result.check_data()
            value = vars(result)[self._name] = value()
        return cast(_Value, value)


@dataclass(frozen=True)
class Settings:
    """The arguments of a run, apart from its matrix, rank and seed."""

    backend: str
    strategy: str
    max_shots: int | None
    options: Mapping[str, Any]
    packages: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Factorization(printing.Printed):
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
    """Whether the anchors are settled; `verdict` says by which rule, or why not."""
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
    verdict: str | None = None
    """Which rule ended the run. None, as are the fields after `notes`, in a version 1 folder."""
    notes: Sequence[str] = ()
    """Sentences: what was left out, what looks wrong, what to try."""
    residuals: _Deferred[Array] = _Deferred()
    """(n,) each row's relative error on the anchors."""
    unexplained: _Deferred[Array] = _Deferred()
    """The indices of the rows whose error is far above the rest."""
    error_floor: _Deferred[float] = _Deferred()
    """The error of the best fit of this rank, to read `error` against."""
    qubits: int | None = None
    """Of the widest circuit."""
    price_usd: float | None = None
    """What the device charges for this run. An emulated run gives it too, and spends nothing."""
    rank_choice: RankChoice | None = None
    """With `rank="auto"`, the singular values that decided it, and whether their gap was clear."""

    def __post_init__(self) -> None:
        dataset, notes = self.dataset, [*self.dataset.notes, *self.notes]
        notes += self.rank_choice.notes if self.rank_choice else []
        may_be_logged = dataset.image_shape is None and dataset.wavelength_unit is None
        may_be_logged &= "unlog" not in dataset.source
        if may_be_logged and make_up.looks_logged(dataset.values, dataset.usable):
            notes.append(_LOGGED)
        vars(self).update(notes=list(dict.fromkeys(notes)), _watched=self._row_sums())

    def check_data(self) -> None:
        """Raise if the matrix was changed in place, as fields made on first use would be wrong."""
        if not np.array_equal(self._row_sums(), vars(self)["_watched"]):
            raise InputError(
                "the matrix has been changed since `factor` ran, and this field is computed from "
                "it on first use; read the field first, or give `factor` a copy"
            )

    def _row_sums(self) -> Array:
        values = self.dataset.values
        spread = np.linspace(0, values.shape[0] - 1, _WATCHED_ROWS).astype(np.intp)
        rows = Rows(values, self.dataset.usable)[np.union1d(self.anchors, spread)]
        return np.asarray(rows.sum(axis=1))

    @property
    def _values(self) -> Any:
        self.check_data()
        return self.dataset.values

    @property
    def labels(self) -> list[Label | None]:
        """Each anchor's row label, or (line, sample) in a cube; None if it has neither."""
        return [self.dataset.label(row) for row in self.anchors.tolist()]

    @cached_property
    def endmembers(self) -> Array:
        """(r, m) the anchors without their noise, made as the option `refine` says."""
        refine = self.settings.options["refine"]
        return refine_anchors(self._values, self.anchors, refine, self.dataset.usable)

    @cached_property
    def fractions(self) -> Array:
        """(n, r) each row's make-up, summing to 1. NaN for a row with no data or no weight."""
        convention = self.settings.options["fractions"]
        return make_up.unmix(self._values, self.endmembers, convention, self.dataset.usable)[0]

    @property
    def abundances(self) -> Array:
        """A cube's fractions as (lines, samples, r) maps."""
        return self.dataset.image(self.fractions)

    @cached_property
    def proportions(self) -> Array:
        """(r, m) each column's make-up, summing to 1, when rows are genes and columns mixtures."""
        return make_up.column_proportions(self.endmembers, lambda: self.weight_totals)

    @cached_property
    def weight_totals(self) -> Array:
        """(r,) the sum over the rows of their non-negative weights on the endmembers."""
        return make_up.weight_totals(self._values, self.endmembers, self.dataset.usable)

    @cached_property
    def angles(self) -> Array:
        """(n, r) degrees between each row and each endmember. NaN for a row with no data."""
        return make_up.spectral_angles(self._values, self.endmembers, self.dataset.usable)

    def markers(self, k: int = 10) -> Array:
        """(r, k) for each anchor, the indices of the rows nearest its endmember, best first."""
        k, live = whole_number("k", k), np.count_nonzero(~np.isnan(self.angles[:, 0]))
        if k > live:
            raise InputError(f"k is {k:,}, and only {live:,} rows have data")
        near = (np.flatnonzero(a <= np.partition(a, k - 1)[k - 1]) for a in self.angles.T)
        ranked = (rows[self.angles[rows, j].argsort(kind="stable")] for j, rows in enumerate(near))
        return np.array([rows[:k] for rows in ranked])

    @property
    def library(self) -> Dataset:
        """The endmembers as labelled rows, under the data's column names or wavelengths."""
        names = [
            f"anchor {k}" + (f" ({label})" if isinstance(label, str) and label else "")
            for k, label in enumerate(self.labels)
        ]
        return as_library(self.dataset, self.endmembers, names)

    def transform(self, Y: object) -> Array:
        """The fractions of other data's rows. Columns are matched by wavelength or by name."""
        convention = self.settings.options["fractions"]
        return Unmixing.of(self.library, as_dataset(Y), convention).fractions

    def unmixing(self) -> Unmixing:
        """What the picture and the exported files show."""
        return Unmixing(
            dataset=self.dataset,
            endmembers=self.endmembers,
            names=self.library.row_labels or (),
            convention=self.settings.options["fractions"],
            fractions=self.fractions,
            residuals=self.residuals,
            error=self.error,
        )

    @property
    def _median_and_largest_residual(self) -> tuple[float | None, float | None]:
        """The median and the largest residual among the rows with data."""
        if self.residuals is None:
            return None, None
        live = self.residuals[(self.residuals > 0) | self.weights.any(axis=1)]
        return float(np.median(live)), float(live.max())

    def _named(self, row: int) -> str:
        label = self.dataset.label(row)
        return f"row {row}" if label is None else f"row {row} ({printing.in_words(label)})"

    def summary(self) -> dict[str, object]:
        """The anchors, the scalar fields and what was taken as data, as plain values for JSON."""
        median, largest = self._median_and_largest_residual
        return {
            "anchors": self.anchors.tolist(),
            "labels": self.labels,
            "rank": len(self.anchors),
            "rank_is_clear": self.rank_choice.clear if self.rank_choice else None,
            **{name: getattr(self, name) for name in SCALARS},
            "median_residual": median,
            "largest_residual": largest,
            "unexplained": None if self.unexplained is None else self.unexplained.tolist(),
            "notes": list(self.notes),
            "backend": self.settings.backend,
            "strategy": self.settings.strategy,
            **printing.taken_as_data(self.dataset),
        }

    def facts(self) -> list[tuple[str, str]]:
        """The result in words, as (heading, text) lines."""
        named = map(self._named, self.anchors.tolist())
        error, converged = printing.percent(self.error), "yes" if self.converged else "no"
        if self.error_floor is not None:
            error += f"; the best fit of this rank has {printing.percent(self.error_floor)}"
        converged += f" ({self.verdict})" if self.verdict else ""
        if self.filled:
            converged += f"; the samples named too few rows, so {self.filled} are placeholders"
        width = f" of up to {self.qubits} qubits" if self.qubits else ""
        residuals = unexplained = ""
        median, largest = self._median_and_largest_residual
        if median is not None and largest is not None:
            residuals = f"median {printing.percent(median)}, largest {printing.percent(largest)}"
            if count := len(self.unexplained):
                worst = self._named(int(self.residuals.argmax()))
                unexplained = f"{count:,} of the rows, worst {worst}; --out lists them"
        lines = [
            ("matrix", printing.extent(self.dataset)),
            ("rank", f"{len(self.anchors)}, by the singular values" if self.rank_choice else ""),
            *((f"anchor {k}", name) for k, name in enumerate(named)),
            ("error", error),
            ("residuals", residuals),
            ("unexplained", unexplained),
            ("converged", converged),
            ("shots", f"{self.shots:,} in {self.circuits:,} circuits{width}, {self.kept:,} kept"),
            ("device price", f"${self.price_usd:,.2f}" if self.price_usd else ""),
            ("rows checked", f"{self.rows_checked:,} of {len(self.weights):,}"),
            ("run", f"{self.settings.strategy} on {self.settings.backend}, seed {self.seed}"),
            *(("note", printing.in_words(note)) for note in self.notes),
        ]
        return [(heading, text) for heading, text in lines if text]

    def __getstate__(self) -> dict[str, Any]:
        """A deferred field's function may not be picklable, so its value goes instead."""
        return {name: getattr(self, name) for name in list(vars(self))}
