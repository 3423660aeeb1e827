"""Choosing the rank from the singular values. This is classical work."""

from dataclasses import dataclass

import numpy as np

from qdca_core.anchoring.checks import require_finite
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.rows import Matrix, Rows, dense, reciprocal, scaled, squared_norms
from qdca_core.errors import InputError
from qdca_core.ir import Array

# A gap is the ratio of one singular value to the next.
CLEAR_GAP = 3.0
_RIVAL_GAP = 2.0
_FAINT_GAP = 1.5
# Non-negative rows all lean one way, so the first gap is wide at any rank.
_RANK_ONE_GAP = 40.0
_ROUNDING = 1e-7  # of the largest value: the least that a Gram matrix resolves
_FEW_VALUES = 10  # so few, with no gap among them, are all taken for signal
_NEAR = 2  # ranks after a clear gap, within which a smaller gap may still be a material
_MANY_VALUES = 24
_WIDEST_GRAM = 1024
_LEADING_VALUES = 120  # of a matrix wider than that


@dataclass(frozen=True, eq=False)
class RankChoice:
    """What `rank="auto"` chose, and by what."""

    rank: int
    clear: bool
    """False if the singular values have no single clear gap, so that `rank` is a guess."""
    singular_values: Array
    """Relative to the largest, of the rows divided by the square roots of their norms."""

    @property
    def notes(self) -> list[str]:
        if self.clear:
            return []
        return [
            f"The singular values have no single clear gap, so rank {self.rank} is a guess. "
            "--plot shows them; try the ranks nearby with --rank."
        ]


@dataclass(frozen=True, eq=False)
class BalancedRows:
    """The rows over the square roots of their norms, so that dark and bright ones both count."""

    rows: Rows
    squares: Array
    """(n,) the squared norms of the rows as given."""

    @classmethod
    def of(cls, rows: Rows) -> "BalancedRows":
        squares = np.empty(rows.shape[0])
        for part, block in rows.blocks():
            squares[part] = squared_norms(block)
            require_finite(block, squares[part], part.start, rows.columns)
        return cls(rows, squares)

    @property
    def operator(self) -> Operator:
        return Operator.uncentred(self.rows, reciprocal(self.squares**0.25))

    def gram(self) -> Array:
        """The m x m Gram matrix."""
        factors, gram = reciprocal(self.squares**0.25), np.zeros((self.rows.shape[1],) * 2)
        for part, block in self.rows.blocks():
            balanced = scaled(block, factors[part])
            gram += dense(balanced.T @ balanced)
        return gram


def settle_rank(
    values: Matrix, rank: int | str, usable: Array | None = None
) -> tuple[int, RankChoice | None]:
    """The rank that was asked for, or for "auto" the chosen one with its evidence."""
    if not isinstance(rank, str):
        return rank, None
    if rank != "auto":
        raise InputError(f"rank must be a whole number or 'auto', not {rank!r}")
    choice = choose_rank(values, usable)
    return choice.rank, choice


def choose_rank(values: Matrix, usable: Array | None = None) -> RankChoice:
    """The number of singular values above the last clear gap."""
    return rank_of(Rows(values, usable, compact=True))


def rank_of(rows: Rows) -> RankChoice:
    balanced = BalancedRows.of(rows)
    n, m = int(np.count_nonzero(balanced.squares)), balanced.rows.shape[1]
    if not n:
        raise InputError("every usable row is all zeros, so there is no rank to find")
    if m <= _WIDEST_GRAM:
        gram = balanced.gram()
        m = int(np.count_nonzero(np.diag(gram)))
        singular = np.sqrt(np.linalg.eigvalsh(gram)[::-1][: min(n, m)].clip(min=0))
    else:
        singular = balanced.operator.leading_vectors(min(n, _LEADING_VALUES))[0]
    singular = np.maximum(singular / singular[0], _ROUNDING)
    return RankChoice(*_judge(singular, n, m), singular)


def _judge(singular: Array, n: int, m: int) -> tuple[int, bool]:
    """The rank of an n x m matrix with these leading singular values, and whether it is clear."""
    if len(singular) == 1:
        return 1, True
    ranks, gaps = np.arange(1, len(singular)), singular[:-1] / singular[1:]
    # The last values of a nearly square matrix of noise fall steeply: by chance, a gap g after
    # value k has a probability of about g ** -((n - k) (m - k)).
    gaps[np.log(gaps) * (n - ranks) * (m - ranks) < np.log(1000)] = 1
    if min(n, m) > _MANY_VALUES:  # a gap this late is a dim or copied column
        gaps[ranks > 0.9 * min(n, m)] = 1
    gaps[0] = gaps[0] if gaps[0] > _RANK_ONE_GAP else 1
    while len(wide := ranks[: len(gaps)][gaps > CLEAR_GAP]) > 1 and _ends_noise(singular, wide):
        gaps = gaps[: wide[-1] - 1]
    last = int(wide[-1]) if len(wide) else 0
    # Noise is a plateau, so a faint gap counts if none after it comes close.
    for rank in range(3 * len(gaps) // 4, max(last, 1), -1):
        following = gaps[rank : (rank + len(gaps)) // 2 + 1].max(initial=1)
        if gaps[rank - 1] > max(_FAINT_GAP, following**4):
            # Many values between a clear gap and the plateau are the materials' variability.
            return (last if 0 < last < rank - _NEAR else rank), False
    if last:
        rivals = np.flatnonzero(
            gaps[last : last + _NEAR] > max(_RIVAL_GAP, np.sqrt(gaps[last - 1]))
        )
        return (last + int(rivals[-1]) + 1, False) if len(rivals) else (last, True)
    return _guess(gaps, singular[1]), False


def _guess(gaps: Array, second_value: float) -> int:
    """The rank at the last gap of note, where none is clear."""
    for least in (_RIVAL_GAP, _FAINT_GAP):
        if len(found := np.flatnonzero(gaps[: 3 * len(gaps) // 4 + 1] > least)):
            return int(found[-1]) + 1
    if second_value < CLEAR_GAP / _RANK_ONE_GAP:
        return 1
    return len(gaps) + 1 if len(gaps) < _FEW_VALUES else int(gaps[1 : len(gaps) // 2].argmax()) + 2


def _ends_noise(singular: Array, wide: Array) -> bool:
    """Whether the last of the `wide` gaps ends the noise, and the one before it the signal.

    Copied, resampled or very dim columns and rows leave the noise short of full rank.
    """
    signal, end = wide[-2:]
    if singular[end] < 10 * _ROUNDING:
        return bool(end > 4 * signal + 32 or end >= max(2 * signal + 2, len(singular) - 2))
    widest = (singular[wide[:-1] - 1] / singular[wide[:-1]]).max()
    is_late = end > max(0.6 * len(singular), signal + 1)
    return bool(is_late and widest > min(_RANK_ONE_GAP, singular[end - 1] / singular[end]))
