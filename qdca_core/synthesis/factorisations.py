"""The linear algebra behind synthesis.

Everything rests on QR, cosine-sine and Schur factorisations. Their factors stay orthogonal however
close the eigenvalues are, which is where eigenvector routines fail. A stack is an array of
matrices, one for each state of some control qubits.
"""

import numpy as np
import scipy.linalg

from qdca_core.ir import Array
from qdca_core.ir.value import padded


def column_qubits(columns: int) -> int:
    """How many qubits index this many columns; none for one."""
    return (columns - 1).bit_length()


def completed(columns: Array, width: int | None = None) -> Array:
    """Orthonormal `columns` and more, up to `width` of them or a square matrix."""
    rows, given = columns.shape
    width = width or rows
    if given == width:
        return columns
    if width == rows:
        basis: Array = np.linalg.qr(columns, "complete")[0]
    else:
        basis = np.linalg.qr(padded(columns.T, width).T)[0]
    basis[:, :given] = columns
    return basis


def reflects(columns: Array) -> bool:
    """Whether real, orthonormal `columns` are a whole matrix with determinant -1."""
    return len(columns) == columns.shape[1] and bool(np.linalg.det(columns) < 0)


def euler_angles(first: Array, second: Array) -> Array:
    """RZ, RY and RZ angles, in time order, of the SU(2) matrix whose first column is given."""
    top, bottom = np.angle(first), np.angle(second)
    return np.array([-top - bottom, 2 * np.arctan2(abs(second), abs(first)), bottom - top])


def kronecker_factors(stack: Array) -> tuple[Array, Array]:
    """SU(2) stacks `low` and `high`, where each matrix of `stack` is kron(high, low)."""
    outer = stack.reshape(-1, 2, 2, 2, 2).swapaxes(2, 3).reshape(-1, 4, 4)
    low = outer[np.arange(len(outer)), np.abs(outer).sum(axis=2).argmax(axis=1)]
    low /= np.sqrt(low[:, :1] * low[:, 3:] - low[:, 1:2] * low[:, 2:3])
    high = outer @ low.conj()[:, :, None] / 2
    return low.reshape(-1, 2, 2), high.reshape(-1, 2, 2)


def _make_special(stack: Array) -> Array:
    """Negate, in place, the first column of each matrix with determinant -1. Returns the signs."""
    signs: Array = np.sign(np.linalg.det(stack))
    stack[..., 0] *= signs[..., None]
    return signs


def _cosine_sine(stack: Array) -> tuple[Array, Array, Array]:
    half = stack.shape[1] // 2
    parts = (scipy.linalg.cossin(matrix, half, half, separate=True) for matrix in stack)
    after, angles, before = map(np.array, zip(*parts, strict=True))
    return before, angles, after


def split_rotations(stack: Array) -> tuple[Array, Array, Array]:
    """Each matrix, of determinant 1, as diag(after) [[cos, -sin], [sin, cos]] diag(before).

    Returns before, angles and after; the first and last hold pairs, all of determinant 1.
    """
    before, angles, after = _cosine_sine(stack)
    signs = _make_special(before.mT)
    after[..., 0] *= signs[..., None]
    angles[:, 0] *= signs.prod(axis=1)
    angles[:, 0] += np.pi * (_make_special(after)[:, 0] < 0)  # the two of a pair now agree
    return before, angles, after


def split_isometries(stack: Array) -> tuple[Array, Array, Array]:
    """Each tall matrix as [after[0] cos; after[1] sin] before; square factors are rotations."""
    count, rows, columns = stack.shape
    after, triangles = np.linalg.qr(stack.reshape(count, 2, rows // 2, columns))
    if columns == 1:
        before, weights = np.ones((count, 1, 1)), triangles[..., 0]
    else:
        squares = np.array([completed(pair) for pair in triangles.reshape(count, -1, columns)])
        pairs, angles, turns = _cosine_sine(squares)
        before, after = pairs[:, 0], after @ turns
        weights = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        weights[..., 0] *= _make_special(before.mT)[:, None]
    if rows == 2 * columns:
        weights[..., 0] *= _make_special(after)
    return before, np.arctan2(weights[:, 1], weights[:, 0]), after


def demultiplex(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Two stacks of determinant 1 as after R before and after R^T before.

    R turns each pair of neighbouring coordinates by half of its entry of the returned angles.
    """
    after, angles = map(np.array, zip(*map(_planes, first @ second.mT), strict=True))
    angles[:, 0] *= _make_special(after)
    return turned(after.mT @ second, angles / 2), angles, after


def turned(stack: Array, angles: Array) -> Array:
    """The stack with each pair of neighbouring rows rotated by its entry of `angles`."""
    pairs = (stack[:, ::2] + 1j * stack[:, 1::2]) * np.exp(1j * angles).reshape(len(stack), -1, 1)
    return np.stack([pairs.real, pairs.imag], axis=2).reshape(stack.shape)


def eigenbases(stack: Array) -> Array:
    """For each symmetric matrix, its eigenvectors by descending eigenvalue, as a rotation."""
    bases: Array = np.linalg.eigh(stack).eigenvectors[..., ::-1]
    _make_special(bases)
    return bases


def _planes(matrix: Array) -> tuple[Array, Array]:
    """A basis in which `matrix` turns each pair of neighbouring vectors, and by what angles."""
    form, basis = scipy.linalg.schur(matrix, check_finite=False)
    coupled = form.diagonal(-1) != 0
    paired = np.append(coupled, False) | np.append(False, coupled)
    # The eigenvalues 1 and -1 come alone, but each an even number of times.
    order = np.argsort(np.where(paired, 0, np.sign(form.diagonal())), kind="stable")
    even, odd = order[::2], order[1::2]
    return basis[:, order], np.arctan2(form[odd, even], form[even, even])
