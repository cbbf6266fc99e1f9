"""Names for array types, and the index arithmetic that several modules share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

NONE: Ints = np.empty(0, dtype=np.int64)


def ranges(first: Ints, length: Ints) -> Ints:
    """Consecutive integers from each `first`, joined: [4, 9], [2, 3] gives [4, 5, 9, 10, 11]."""
    if first.size == 1:
        return np.arange(first.item(), first.item() + length.item())
    offset = length.cumsum() - length
    steps: Ints = (first - offset).repeat(length)
    return steps + np.arange(steps.size)


def row_starts(table: Floats) -> Ints:
    """Where each row of a two-dimensional array starts, when the array is laid out flat."""
    return np.arange(0, table.size, table.shape[1])


def row_minima(table: Floats) -> Floats:
    """`table.min(axis=1)`, which NumPy is slow at when the rows are short."""
    return np.asarray(table.take(row_starts(table) + table.argmin(axis=1)))


def group_starts(keys: Ints | Floats) -> Bools:
    """Which elements of a sorted array are the first with their value."""
    starts = np.empty(keys.size, dtype=bool)
    starts[:1] = True
    starts[1:] = keys[1:] != keys[:-1]
    return starts


def group_ends(keys: Ints) -> Bools:
    """Which elements of a sorted array are the last with their value."""
    return np.roll(group_starts(keys), -1)


def first_in_group(keys: Ints) -> Ints:
    """For each element of a sorted array, the position of the first with the same value."""
    return keys.searchsorted(keys)


def rank_in_group(keys: Ints) -> Ints:
    """How many earlier elements of a sorted array have the same value."""
    return np.arange(keys.size) - first_in_group(keys)


def order_by(group: Ints, group_count: int, time_s: Floats) -> Ints:
    """The order that sorts by group, numbered from 0, and then by time."""
    by_time = time_s.argsort()
    narrow = group[by_time].astype(np.min_scalar_type(group_count))  # these sort in linear time
    return np.asarray(by_time[narrow.argsort(kind="stable")])


def ratio(numerator: Floats, denominator: Floats | Ints, otherwise: float = 0.0) -> Floats:
    """A quotient, or `otherwise` where the denominator is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient: Floats = numerator / denominator
    np.putmask(quotient, denominator == 0, otherwise)
    return quotient
