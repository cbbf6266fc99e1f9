"""The figures of the landing page."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from joulie_repro.report.cap_formula import CappedGpu
from joulie_repro.report.figures import style
from joulie_repro.report.wording import number

_POLICIES = {"B": "B: fixed partition", "C": "C: follows demand"}
_BAR_HEIGHT = 0.38


def published_and_replicated(savings: pd.DataFrame) -> Figure:
    """A panel of bars for each report. It takes the table of `findings.savings_by_view`."""
    reports = savings.set_index(["Report", "Baseline"])
    names = savings["Report"].unique()
    figure, each = style.panels(1, len(names), height_in=5.6, sharex=True)
    for axes, name in zip(each, names, strict=True):
        for offset, (baseline, label) in zip((-0.5, 0.5), _POLICIES.items(), strict=True):
            saved_pct = reports.loc[(name, baseline), :].to_numpy(dtype=float)
            y = np.arange(saved_pct.size) + offset * _BAR_HEIGHT
            axes.barh(y, saved_pct, _BAR_HEIGHT, color=style.BASELINE_COLOUR[baseline], label=label)
            for row, value in zip(y, map(float, saved_pct), strict=True):
                axes.text(max(0, value) + 0.15, row, f"{number(value)}%", va="center", size=9)
        style.label_rows(axes, list(reports.columns))
        axes.set_title(name, loc="left", weight="bold", size=10)
        axes.margins(x=0.2)
    each[-1].set_xlabel("Energy saved by Joulie (%)")
    style.legend_below(figure)
    return figure


def saving_by_load(gpu: CappedGpu, draws: Sequence[float]) -> Figure:
    """What one cap saves as a cluster fills, with a line for each draw of the jobs."""
    figure, (axes,) = style.panels(height_in=3.4)
    load = np.linspace(0, 1, 101)
    for index, draw in enumerate(sorted(draws, reverse=True)):
        saved_pct = replace(gpu, draw=draw).saved_pct(load)
        label = f"Jobs draw {draw:.0%} of the peak"
        axes.plot(100 * load, saved_pct, label=label, **style.line_style(index))
    axes.set(xlabel="GPUs that jobs hold (%)", ylabel="Energy saved (%)", xlim=(0, 100), ylim=0)
    style.legend_below(figure)
    return figure
