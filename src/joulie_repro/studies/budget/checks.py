"""Checks of the numbers that a caller gives."""

from numbers import Integral, Real

from joulie_repro.errors import InputError


def whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    """The value, if it is a whole number in the range."""
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise InputError(f"{name} is {value!r}; give a whole number from {lowest} to {highest:,}")
    return int(value)


def positive(name: str, value: object, highest: float = 1) -> float:
    """The value, if it is above 0 and at most `highest`."""
    if not isinstance(value, Real) or not 0 < float(value) <= highest:
        raise InputError(
            f"{name} is {value!r}; give a number above 0 and at most {highest:g} (0.7 for 70%)"
        )
    return float(value)
