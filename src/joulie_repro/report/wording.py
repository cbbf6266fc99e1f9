"""Phrases that stay true whichever way a result comes out."""

import math
from collections.abc import Iterable, Sequence

from joulie_repro.report.statistics import Estimate

ARTEFACT_NOTE = "An as-run saving includes the artefacts of Joulie's simulator and harness."


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    """With a true minus sign, and none on a value that rounds to zero."""
    return f"{value:{'+' if signed else ''}z,.{digits}f}".replace("-", "−")


def interval(estimate: Estimate, digits: int = 1) -> str:
    if math.isnan(estimate.low):
        return "these seeds give no interval"
    return f"95% interval {number(estimate.low, digits)} to {number(estimate.high, digits)}"


def energy_effect(change_pct: float, digits: int = 1) -> str:
    """Such as "saves 9.8%" or "costs 1.2% more"."""
    size = number(abs(change_pct), digits)
    return f"costs {size}% more" if round(change_pct, digits) > 0 else f"saves {size}%"


def energy_effect_with_interval(change: Estimate, digits: int = 1) -> str:
    """The interval is of the figure that the phrase names: a saving, unless it is a cost."""
    shown = change if round(change.value, digits) > 0 else -change
    return f"{energy_effect(change.value, digits)} ({interval(shown, digits)})"


def with_interval(estimate: Estimate, digits: int = 1) -> str:
    """For a table's cell: "9.8 (9.1 to 10.5)", or the value alone if it has no interval."""
    value, low, high = (number(end, digits) for end in estimate)
    if math.isnan(estimate.value):
        return "–"
    return value if math.isnan(estimate.low) else f"{value} ({low} to {high})"


def later_or_sooner(minutes: Estimate) -> str:
    """Such as "8 minutes later (95% interval 1 to 15)"."""
    shown, word = (minutes, "later") if minutes.value >= 0 else (-minutes, "sooner")
    return f"{number(shown.value, 1)} minutes {word} ({interval(shown)})"


def span(values: Iterable[float], digits: int = 1, signed: bool = False) -> str:
    """The least and the greatest, such as "1.6 to 12.6"."""
    ordered = sorted(values)
    ends = dict.fromkeys(number(value, digits, signed) for value in (ordered[0], ordered[-1]))
    return " to ".join(ends)


def listing(items: Iterable[object]) -> str:
    """Such as "1, 2 and 3"."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def seeds_text(seeds: Sequence[int]) -> str:
    """Such as "seed 4" or "seeds 1–3"."""
    if len(seeds) == 1:
        return f"seed {seeds[0]}"
    if list(seeds) == list(range(seeds[0], seeds[0] + len(seeds))):
        return f"seeds {seeds[0]}–{seeds[-1]}"
    return f"seeds {listing(seeds)}" if len(seeds) <= 8 else f"{len(seeds):,} seeds"
