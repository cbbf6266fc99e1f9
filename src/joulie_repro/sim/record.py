"""A table of NumPy columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from joulie_repro.arrays import Ints


@dataclass(frozen=True)
class Record:
    """Named arrays whose last axis has the same length."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(np.concatenate(column, axis=-1) for column in columns))

    def __getitem__(self, which: slice | Ints) -> Self:
        columns = (getattr(self, field.name) for field in fields(self))
        if isinstance(which, slice):
            return type(self)(*(column[..., which] for column in columns))
        return type(self)(*(column.take(which, axis=-1) for column in columns))

    def put(self, which: Ints, values: Self) -> None:
        for field in fields(self):
            getattr(self, field.name)[..., which] = getattr(values, field.name)
