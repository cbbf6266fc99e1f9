"""The figures of the three neighbouring studies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from joulie_repro.report.figures import style
from joulie_repro.studies import coscheduling, ownership

RESOURCES = {"cores": "Cores", "gpus": "GPUs", "memory_gib": "Memory", "network_gbps": "Network"}


def against_easy(means: pd.DataFrame) -> Figure:
    """Each scheduler's change in slowdown against EASY, with a panel for each power budget.

    `means` is what `studies.budget.comparison.summary` gives.
    """
    others = means[means["policy"] != "easy"]
    by_budget = others.groupby("budget")
    figure, each = style.panels(
        rows=len(by_budget),
        height_in=0.6 + 0.4 * len(by_budget) + 0.3 * len(others),
        sharex=True,
        height_ratios=by_budget.size(),
    )
    for axes, (share, rows) in zip(each, by_budget, strict=True):
        changes = np.array(rows["against_easy"].tolist())
        style.intervals(axes, np.arange(len(rows), dtype=float), changes, marker="o")
        style.label_rows(axes, rows["scheduler"].tolist())
        axes.set_title(f"Budget: {share:.0%} of full power", fontsize=10)
    each[-1].set(xlabel="Change in slowdown against EASY (%)")
    return figure


def utilisation_by_node_type(used: pd.DataFrame) -> Figure:
    """How much of each resource jobs hold, with a panel for each type of node.

    `used` is the second table that `studies.coscheduling.coschedule` gives.
    """
    figure, both = style.panels(rows=2, height_in=4.4)
    for axes, (group, rows) in zip(both, used.groupby("group"), strict=True):
        percent = rows.set_index("option")[list(RESOURCES)].dropna(axis=1).rename(columns=RESOURCES)
        places = np.arange(percent.shape[1])
        for offset, (option, values) in zip((-0.2, 0.2), percent.iterrows(), strict=True):
            bars = axes.bar(places + offset, values, width=0.4, label=option)
            axes.bar_label(bars, fmt="%.0f", fontsize=9)
        axes.set_xticks(places, percent.columns)
        axes.grid(axis="x", visible=False)
        axes.set(ylabel="Held by jobs (%)", ylim=(0, 112))
        axes.set_title(str(group), fontsize=10)
    style.legend_below(figure)
    return figure


def over_interference(outcomes: pd.DataFrame) -> Figure:
    """The mean waits under sharing as the interference grows, and where sharing breaks even.

    `outcomes` is the first table that `studies.coscheduling.coschedule` gives.
    """
    figure, each = style.panels(rows=3, height_in=6.4, sharex=True)
    whole, lending, sharing = outcomes.iloc[0], outcomes.iloc[1], outcomes.iloc[2:]
    even_pct = 100 * coscheduling.break_even(outcomes, "wait").value
    jobs = {"wait": "All jobs", "cpu_wait": "CPU jobs", "gpu_wait": "GPU jobs"}
    for axes, (column, title) in zip(each, jobs.items(), strict=True):
        loss_pct = 100 * sharing["interference"]
        axes.plot(loss_pct, sharing[column], marker="o", label="sharing", **style.line_style(0))
        for index, option in enumerate((whole, lending), start=1):
            axes.axhline(option[column], label=option["option"], **style.line_style(index))
        if np.isfinite(even_pct):
            label = f"break-even, {even_pct:.0f}%"
            axes.axvline(even_pct, color=style.GREY, linestyle=":", label=label)
        axes.set(ylabel="Mean wait (min)", ylim=(0, 1.1 * max(1, outcomes[column].max())))
        axes.set_title(title, fontsize=10)
    each[-1].set(xlabel="Interference (% of speed lost)")
    style.legend_below(figure, most_columns=2)
    return figure


def work_by_owner(received: pd.DataFrame) -> Figure:
    """The work that each owner receives under each kind of limit, against what it bought.

    `received` is what `studies.ownership.work_received` gives.
    """
    figure, (axes,) = style.panels(height_in=2.8)
    for offset, owner in zip((-0.2, 0.2), ownership.OWNERS, strict=True):
        values = [received[unit, owner].mean() for unit in ownership.UNITS]
        places = np.arange(len(values)) + offset
        bars = axes.barh(places, values, height=0.4, label=f"owner of the {owner} nodes")
        axes.bar_label(bars, fmt="%.0f", fontsize=9, padding=6)
    style.label_rows(axes, [f"Limit in\n{unit}" for unit in ownership.UNITS.values()])
    axes.axvline(100, color=style.GREY, linestyle=":")
    axes.margins(x=0.12)
    axes.set(xlabel="Work received (% of own nodes' capacity)")
    style.legend_below(figure)
    return figure
