"""Names for array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]  # positions in an array have NumPy's default size: 32 bits in a browser
Bools = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]


def ratio(numerator: Floats, denominator: Floats | Ints, otherwise: float = 0.0) -> Floats:
    """A quotient, or `otherwise` where the denominator is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient: Floats = numerator / denominator
    np.putmask(quotient, denominator == 0, otherwise)
    return quotient
