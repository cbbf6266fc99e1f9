"""A table whose columns are NumPy arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from joulie_repro.arrays import Ints


@dataclass(frozen=True)
class Record:
    """Each field is a column: an array whose last axis is the row, or another `Record`."""

    @classmethod
    def of(cls, rows: Sequence[object]) -> Self:
        """A row for each object, with the object's numbers of the same names as the fields."""
        names = cls.__dataclass_fields__
        return cls(*(np.array([getattr(row, name) for row in rows], float) for name in names))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts, one after another."""
        columns = zip(*(part._columns() for part in parts), strict=True)
        return type(parts[0])(*map(_joined, columns))

    def __getitem__(self, rows: slice | Ints) -> Self:
        """Some rows of every column."""
        if isinstance(rows, slice):
            return type(self)(*[_slice_of(column, rows) for column in self._columns()])
        return self.take(rows)

    def take(self, rows: Ints, axis: int = -1) -> Self:
        """As for an array, so that a column may be either."""
        return type(self)(*[column.take(rows, axis) for column in self._columns()])

    def _columns(self) -> list[Any]:
        return [getattr(self, name) for name in self.__dataclass_fields__]


def _joined(columns: Sequence[Any]) -> Any:
    return Record.join(columns) if isinstance(columns[0], Record) else np.concatenate(columns, -1)


def _slice_of(column: Any, rows: slice) -> Any:
    return column[rows] if isinstance(column, Record) else column[..., rows]
