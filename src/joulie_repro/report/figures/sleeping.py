"""The figures of the chapter on sleep."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from joulie_repro.report.figures import style
from joulie_repro.report.sleeping import OPTIONS


def sleep_against_load(by_size: pd.DataFrame) -> Figure:
    """The energy that sleep, caps and both save, as the same jobs fill a smaller cluster.

    `by_size` is what `report.sleeping.sleep_on_h100` gives for several numbers of GPU nodes.
    """
    return _savings(by_size, 100 * by_size["gpu_utilisation"]["A"], "GPUs in use under A (%)")


def sleep_against_watts(by_watts: pd.DataFrame) -> Figure:
    """The energy that sleep, caps and both save, as a sleeping node takes more power.

    `by_watts` is what `report.sleeping.sleep_on_h100` gives for several values of `sleep.asleep_w`.
    """
    return _savings(by_watts, by_watts.loc["A"].index.to_series(), "Power of a sleeping node (W)")


def _savings(table: pd.DataFrame, x: "pd.Series[float]", label: str) -> Figure:
    figure, (axes,) = style.panels()
    for index, (baseline, name) in enumerate(OPTIONS.items()):
        saved, low, high = np.array(table["saved"][baseline].tolist()).T
        colour = style.BASELINE_COLOUR.get(baseline, style.COLOURS[-1])
        marker = style.BASELINE_MARKER.get(baseline, style.MARKERS[-1])
        axes.fill_between(x, low, high, color=colour, alpha=0.25, linewidth=0)
        axes.plot(x, saved, color=colour, marker=marker, linestyle=style.DASHES[index], label=name)
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    axes.set(xlabel=label, ylabel="Energy saved against A (%)")
    style.legend_below(figure)
    return figure
