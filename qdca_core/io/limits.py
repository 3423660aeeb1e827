"""Size limits, checked against what a header claims before anything is allocated."""

import math
from collections.abc import Sequence

from qdca_core.errors import InputError, TooLargeError

MAX_SPARSE_SIDE = 100_000_000


def describe_shape(shape: Sequence[int]) -> str:
    return " x ".join(f"{side:,}" for side in shape)


def check_memory(size: int, what: str) -> None:
    """Refuse to load `size` bytes on a machine that has fewer."""
    import psutil

    memory = psutil.virtual_memory().total
    if size > memory:
        raise TooLargeError(
            f"{what} needs {size / 1e9:,.1f} GB of memory and this machine has {memory / 1e9:,.1f}"
        )


def check_array(shape: Sequence[int], item_size: int) -> None:
    check_memory(math.prod(shape) * item_size, f"an array of {describe_shape(shape)}")


def check_sparse_shape(shape: Sequence[int]) -> None:
    if max(shape) > MAX_SPARSE_SIDE:
        raise TooLargeError(
            f"a sparse matrix of {describe_shape(shape)} is past the limit of "
            f"{MAX_SPARSE_SIDE:,} rows or columns"
        )


def check_indices(matrix: object) -> None:
    """scipy's compiled routines trust a sparse matrix's indices, and would read out of bounds."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)


def check_complete(shape: Sequence[int], item_size: int, stored: int) -> None:
    """Refuse a file that holds fewer bytes of data than its header promises."""
    promised = math.prod(shape) * item_size
    if stored < promised:
        raise InputError(
            f"the file is truncated or its header is wrong: {describe_shape(shape)} values take "
            f"{promised:,} bytes, and it has {max(stored, 0):,}"
        )
