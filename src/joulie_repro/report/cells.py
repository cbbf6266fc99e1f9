"""A table's cell as text, for a page or a terminal."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.text import one_line

_MISSING = "–"


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not pd.isna(float(value))


def cell_text(value: Any, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if is_number(value):
        return f"{value:,}" if isinstance(value, Integral) else f"{value:z,.{digits}f}"
    return _MISSING if pd.isna(value) is True else one_line(value)
