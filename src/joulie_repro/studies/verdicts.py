"""What an interval lets a study say."""

import math

from joulie_repro.report.statistics import Estimate
from joulie_repro.report.wording import interval, number


def verdict(change: Estimate, lower: str, higher: str, unclear: str = "cannot tell") -> str:
    """`lower` or `higher` if the whole interval is on that side of zero."""
    if change.high < 0:
        return lower
    return higher if change.low > 0 else unclear


def difference(change: Estimate, digits: int = 1) -> str:
    """A change in percent, such as "12% lower (95% interval 3 to 21)"."""
    if math.isnan(change.value):
        return "no lower, since it was zero already"
    size, word = (-change, "lower") if change.value < 0 else (change, "higher")
    return f"{number(size.value, digits)}% {word} ({interval(size, digits)})"
