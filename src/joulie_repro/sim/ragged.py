"""Named operations on ragged data, so that the rest of the engine needs no index tricks.

Runs have different numbers of jobs, so the jobs of all runs lie in one flat array, ordered by run.
A second array, `group`, says whose each element is. The same serves for the events of each node.
The functions at the end work on tables, which have one row for each job or run.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import Bools, Floats, Ints

AnyArray = NDArray[Any]
EMPTY: Ints = np.empty(0, dtype=int)


def positions(mask: Bools) -> Ints:
    """Where a mask is true. A table is counted through row by row.

    >>> positions(np.array([False, True, True]))
    array([1, 2])
    """
    return mask.ravel().nonzero()[0]


def mask_of(places: Ints, size: int) -> Bools:
    """A mask that is true at these positions.

    >>> mask_of(np.array([2, 0, 2]), size=3)
    array([ True, False,  True])
    """
    mask = np.zeros(size, dtype=bool)
    mask[places] = True
    return mask


def groups(length: Ints) -> Ints:
    """Each element's group, given how many elements each group has.

    >>> groups(np.array([2, 0, 1]))
    array([0, 0, 2])
    """
    return np.arange(length.size).repeat(length)


def ranges(first: Ints, length: Ints) -> Ints:
    """Consecutive integers from each `first`, joined.

    >>> ranges(np.array([4, 9]), np.array([2, 3]))
    array([ 4,  5,  9, 10, 11])
    """
    if first.size == 1:
        return np.arange(first.item(), first.item() + length.item())
    steps: Ints = (first - starts(length)).repeat(length)
    return steps + np.arange(steps.size)


def starts(length: Ints) -> Ints:
    """Where each group starts, given how many elements each has.

    >>> starts(np.array([2, 3, 1]))
    array([0, 2, 5])
    """
    return np.asarray(np.add.accumulate(length) - length)


def is_first(group: AnyArray) -> Bools:
    """Whether each element is the first of its group.

    >>> is_first(np.array([0, 0, 2]))
    array([ True, False,  True])
    """
    first = np.empty(group.size, dtype=bool)
    first[:1] = True
    np.not_equal(group[1:], group[:-1], out=first[1:])
    return first


def is_last(group: AnyArray) -> Bools:
    """Whether each element is the last of its group.

    >>> is_last(np.array([0, 0, 2]))
    array([False,  True,  True])
    """
    last = np.empty(group.size, dtype=bool)
    last[-1:] = True
    np.not_equal(group[1:], group[:-1], out=last[:-1])
    return last


def first_position(group: Ints) -> Ints:
    """For each element, the position of its group's first element.

    >>> first_position(np.array([0, 0, 2, 2, 2]))
    array([0, 0, 2, 2, 2])
    """
    return np.maximum.accumulate(np.where(is_first(group), np.arange(group.size), 0))


def rank(group: Ints) -> Ints:
    """How many elements of its group come before each element.

    >>> rank(np.array([0, 0, 2, 2, 2]))
    array([0, 1, 0, 1, 2])
    """
    return np.arange(group.size) - first_position(group)


def next_time(time_s: Floats, group: Ints) -> Floats:
    """The time of the next element in the same group. After a group's last, it is infinite.

    >>> next_time(np.array([1.0, 4.0, 2.0]), group=np.array([0, 0, 1]))
    array([ 4., inf, inf])
    """
    following = np.empty(time_s.size)
    following[:-1] = time_s[1:]
    following[is_last(group)] = np.inf
    return following


def previous_time(time_s: Floats, group: Ints) -> Floats:
    """The time of the element before it in the same group. Before a group's first, it is 0.

    >>> previous_time(np.array([1.0, 4.0, 2.0]), group=np.array([0, 0, 1]))
    array([0., 1., 0.])
    """
    return np.where(is_first(group), 0, np.roll(time_s, 1))


def totals(values: AnyArray, group: Ints, group_count: int) -> Floats:
    """The sum of each group's values.

    >>> totals(np.array([1, 2, 5]), group=np.array([0, 0, 2]), group_count=3)
    array([3., 0., 5.])
    """
    first = group.searchsorted(np.arange(group_count + 1))
    occupied = first[:-1] < first[1:]
    sums = np.zeros(group_count)
    sums[occupied] = np.add.reduceat(values, first[:-1][occupied], dtype=float)
    return sums


def running_totals(values: AnyArray, group: Ints) -> AnyArray:
    """The sum of each group's values so far, along the last axis.

    >>> running_totals(np.array([1, 2, 5, 5]), group=np.array([0, 0, 2, 2])).tolist()
    [1, 3, 5, 10]
    """
    values = values.astype(np.int64)
    so_far = values.cumsum(axis=-1)
    of_earlier_groups = (so_far - values).take(first_position(group), axis=-1)
    return np.asarray(so_far - of_earlier_groups)


def percentile(values: Floats, length: Ints, percent: int) -> Floats:
    """In each group, the least value that this percentage of its values do not exceed.

    >>> percentile(np.array([9.0, 1.0, 5.0, 7.0]), length=np.array([3, 0, 1]), percent=50)
    array([ 5., nan,  7.])
    """
    table = np.full((length.size, length.max() + 1), np.inf)
    table.put(ranges(_row_starts(table), length), values)
    wanted = np.maximum(0, np.ceil(percent * length / 100).astype(int) - 1)  # in sorted order
    table.partition(wanted.min(), axis=1)  # the columns before that need no order
    table[:, wanted.min() :].sort(axis=1)
    return np.where(length > 0, in_rows(table, wanted), np.nan)


def order_by(*keys: AnyArray) -> Ints:
    """The order that sorts by the first key, then by the next. Ties keep their order.

    The keys are whole numbers, and none is negative.

    >>> order_by(np.array([1, 0, 1, 1]), np.array([7, 9, 2, 2]))
    array([1, 2, 3, 0])
    """
    return np.lexsort([_narrowed(key) for key in reversed(keys)])


def inverse(order: Ints) -> Ints:
    """Each element's position in an order.

    >>> inverse(np.array([2, 0, 1]))
    array([1, 2, 0])
    """
    position = np.empty_like(order)
    position[order] = np.arange(order.size)
    return position


def earlier_alike(keys: Sequence[AnyArray], distance: int) -> Ints:
    """For each element, the one with the same keys that is `distance` such elements before it.

    It is −1 where there is none. The keys are whole numbers, and none is negative.

    >>> earlier_alike([np.array([4, 8, 4, 4]), np.array([0, 0, 1, 0])], distance=1)
    array([-1, -1, -1,  0])
    """
    keys = [_narrowed(key) for key in keys]
    order = np.lexsort(keys)
    earlier, later = order[:-distance], order[distance:]
    is_alike = np.all([key[earlier] == key[later] for key in keys], axis=0)
    alike = np.full(order.size, -1)
    alike[later[is_alike]] = earlier[is_alike]
    return alike


def in_rows(table: AnyArray, column: Ints) -> AnyArray:
    """One element of each row.

    >>> in_rows(np.array([[1, 2], [3, 4]]), column=np.array([1, 0]))
    array([2, 3])
    """
    return table.take(_row_starts(table) + column)


def row_slices(table: AnyArray, first: Ints | int, length: Ints) -> AnyArray:
    """A stretch of each row, joined.

    >>> row_slices(np.array([[1, 2, 3], [4, 5, 6]]), first=1, length=np.array([2, 1]))
    array([2, 3, 5])
    """
    return table.take(ranges(_row_starts(table) + first, length))


def row_minima(table: AnyArray) -> AnyArray:
    """The same as `table.min(axis=1)`, at which NumPy is slow when the rows are short.

    >>> row_minima(np.array([[4, 2], [3, 7]]))
    array([2, 3])
    """
    return np.minimum.reduceat(table.ravel(), _row_starts(table))


def row_maxima(table: AnyArray) -> AnyArray:
    """The same as `table.max(axis=1)`.

    >>> row_maxima(np.array([[4, 2], [3, 7]]))
    array([4, 7])
    """
    return np.maximum.reduceat(table.ravel(), _row_starts(table))


def row_counts(mask: Bools) -> Ints:
    """The same as `mask.sum(axis=1)`.

    >>> row_counts(np.array([[True, True], [False, True]])).tolist()
    [2, 1]
    """
    return np.asarray(np.add.reduceat(mask.ravel(), _row_starts(mask), dtype=np.int32))


def pick(mask: Bools, fraction: Floats) -> Ints:
    """Of the m true columns in each row, number floor(m · fraction), counting from 0.

    >>> pick(np.array([[True, False, True], [False, True, False]]), np.array([0.5, 0.9]))
    array([2, 1])
    """
    cells = positions(mask)
    row_edges = np.arange(0, mask.size + 1, mask.shape[1])
    bounds = cells.searchsorted(row_edges)
    first, count = bounds[:-1], bounds[1:] - bounds[:-1]
    return np.asarray(cells[first + (count * fraction).astype(int)] - row_edges[:-1])


def label_alike(*tables: AnyArray) -> Ints:
    """In each row, a number from 0 that the columns with the same values in every table share.

    >>> label_alike(np.array([[0.8, 1.0, 0.8]]), np.array([[0.6, 0.6, 0.6]]))
    array([[0, 1, 0]])
    """
    order = np.lexsort(tables, axis=1)
    in_order = np.take_along_axis(np.array(tables), order[None], axis=2)
    is_new = np.diff(in_order, prepend=in_order[..., :1]).any(axis=0)
    label = np.empty_like(order)
    np.put_along_axis(label, order, is_new.cumsum(axis=1), axis=1)
    return label


def count_alike(label: Ints, mask: Bools) -> Ints:
    """For each element, how many elements of its row have its label and are true in the mask.

    >>> count_alike(np.array([[0, 1, 0, 0]]), np.array([[True, True, True, False]]))
    array([[2, 1, 2, 2]])
    """
    label_count = int(label.max()) + 1
    label_in_table = label + label_count * np.arange(len(label))[:, None]  # each row has its own
    counts = np.bincount(label_in_table.take(positions(mask)), minlength=label_count * len(label))
    return counts.take(label_in_table)


def _narrowed(numbers: AnyArray) -> AnyArray:
    """In the smallest integer type that holds them, since NumPy sorts those in linear time."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _row_starts(table: AnyArray) -> Ints:
    return np.arange(0, table.size, table.shape[1])
