"""The figures of the three neighbouring studies."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from joulie_repro.report.figures import style

BUDGET_MEASURES = {
    "mean_bounded_slowdown": "Mean bounded slowdown",
    "mean_wait_h": "Mean wait (hours)",
    "relative_energy": "Energy, relative to top gear",
}
RESOURCES = {"cores": "Cores", "gpus": "GPUs", "memory_gib": "Memory", "network_gbps": "Network"}


def over_budgets(runs: pd.DataFrame) -> Figure:
    """Each policy's mean over the seeds."""
    figure, each = style.panels(3, height_in=3.2)
    runs = runs.assign(mean_wait_h=runs["mean_wait_s"] / 3600)
    for axes, (measure, label) in zip(each, BUDGET_MEASURES.items(), strict=True):
        sns.lineplot(
            runs,
            x="budget",
            y=measure,
            hue="policy",
            style="policy",
            markers=True,
            errorbar=None,
            ax=axes,
        )
        axes.legend().remove()
        axes.set(xlabel="Power budget", ylabel=label)
    style.legend_below(figure)
    return figure


def utilisation_by_node_type(used: pd.DataFrame) -> Figure:
    figure, both = style.panels(2, height_in=3.1, sharey=True)
    long = (
        used.rename(columns=RESOURCES).melt(["allocation", "group"], var_name="resource").dropna()
    )
    for axes, (group, rows) in zip(both, long.groupby("group"), strict=True):
        sns.barplot(rows, x="resource", y="value", hue="allocation", saturation=1, ax=axes)
        axes.legend().remove()
        axes.set(title=str(group), xlabel="", ylabel="Held by jobs (%)", ylim=(0, 100))
    style.legend_below(figure)
    return figure


def over_interference(outcomes: pd.DataFrame) -> Figure:
    figure, (left, right) = style.panels(2)
    whole, shared = outcomes.iloc[0], outcomes.iloc[1:]
    loss_pct = 100 * shared["interference"]
    left.fill_between(
        loss_pct,
        shared["energy_change_low"],
        shared["energy_change_high"],
        color=style.GREY,
        alpha=0.2,
    )
    left.plot(loss_pct, shared["energy_change_pct"], marker="D", color=style.GREY)
    left.axhline(0, color=style.GREY, linestyle=":")
    left.set(ylabel="Change in energy (%)")
    for index, (column, jobs) in enumerate(
        {"cpu_job_wait_h": "CPU jobs", "gpu_job_wait_h": "GPU jobs"}.items()
    ):
        right.plot(
            loss_pct,
            shared[column],
            marker=style.MARKERS[index],
            label=f"{jobs}, shared",
            **style.line_style(index),
        )
        right.axhline(
            whole[column], color=style.COLOURS[index], linestyle=":", label=f"{jobs}, whole nodes"
        )
    right.set(ylabel="Mean wait (hours)", ylim=0)
    for axes in (left, right):
        axes.set(xlabel="Interference (% of speed lost)")
    style.legend_below(figure, most_columns=2)
    return figure


def work_by_owner(received: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(height_in=2.8)
    names = {"cores": "limit in cores", "ppu": "limit in PPUs"}
    rows = received.assign(
        unit=received["unit"].map(names), owner="owner of the " + received["owner"] + " nodes"
    )
    sns.barplot(rows, x="work", y="unit", hue="owner", saturation=1, ax=axes)
    axes.legend().remove()
    axes.set(xlabel="Work received (in old cores kept busy)", ylabel="")
    style.legend_below(figure)
    return figure
