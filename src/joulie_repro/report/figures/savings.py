"""Figures on where the savings come from, and how sure they are."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from joulie_repro.experiment.api import Details
from joulie_repro.experiment.baselines import BASELINES
from joulie_repro.report.ablation import FACTORS
from joulie_repro.report.figures import style
from joulie_repro.report.wording import number


def four_views(views: pd.DataFrame) -> Figure:
    """The axis suits the estimates, so the widest intervals run off it."""
    figure, each = style.panels(3, height_in=3.2, sharey=True, sharex=True)
    for axes, (experiment, rows) in zip(each, views.groupby("experiment", sort=False), strict=True):
        for baseline, offset in (("B", -0.19), ("C", 0.19)):
            estimates = rows.loc[
                rows["baseline"] == baseline, ["saved_pct", "low", "high"]
            ].to_numpy()
            y, colour = (
                np.arange(len(estimates), dtype=float) + offset,
                style.BASELINE_COLOUR[baseline],
            )
            label = f"{baseline}, {BASELINES[baseline]}"
            axes.barh(y, estimates[:, 0], height=0.36, color=colour, label=label)
            style.intervals(axes, y, estimates, color="black", linewidth=0.8)
            for row, saved_pct in zip(y, estimates[:, 0], strict=True):
                axes.text(
                    1.02,
                    row,
                    number(saved_pct),
                    va="center",
                    size=8.5,
                    transform=axes.get_yaxis_transform(),
                )
        style.label_rows(axes, rows["view"].unique().tolist())
        reach = 1.25 * views["saved_pct"].abs().max()
        axes.set(title=str(experiment), xlim=(-reach, reach))
    each[1].set(xlabel="Energy saved against no controller (%)")
    style.legend_below(figure)
    return figure


def effects(rows: pd.DataFrame) -> Figure:
    figure, each = style.panels(rows["Scenario"].nunique(), height_in=2.8, sharey=True, sharex=True)
    for axes, (scenario, some) in zip(each, rows.groupby("Scenario", sort=False), strict=True):
        for baseline, offset in (("B", -0.12), ("C", 0.12)):
            estimates = some.loc[
                some["Baseline"] == baseline, ["Energy (%)", "95% low", "95% high"]
            ]
            y = np.arange(len(estimates), dtype=float) + offset
            style.intervals(axes, y, estimates.to_numpy(), **style.point_style(baseline))
        style.label_rows(axes, some["Model"].unique().tolist())
        axes.set(title=str(scenario))
    each[len(each) // 2].set(xlabel="Change in energy against A (%)")
    style.legend_below(figure)
    return figure


def waterfall(steps: "pd.Series[float]") -> Figure:
    """From the replicated saving, take away each factor's share, down to what remains."""
    figure, (axes,) = style.panels(height_in=2.5)
    shares = steps[list(FACTORS)]
    left = [0, *(steps["replicated"] - shares.cumsum()), 0]
    colours = [style.ORANGE, *[style.LIGHT_GREY] * len(shares), style.ORANGE]
    axes.barh(range(len(steps)), steps, left=left, color=colours)
    for row, (start, points) in enumerate(zip(left, steps, strict=True)):
        end = max(start, start + points), row
        axes.annotate(number(points), end, (4, 0), textcoords="offset points", va="center")
    style.label_rows(axes, ["replicated saving", *shares.index, "what remains"])
    axes.use_sticky_edges = False
    axes.margins(x=0.09)
    axes.set(xlabel="Energy saved by B against A (percentage points)", title=str(steps.name))
    return figure


def power_over_time(details: Details) -> Figure:
    """A and B of one run. The artefact is the gap between the stack and the metered total."""
    figure, both = style.panels(2, height_in=3.1, sharex=True, sharey=True)
    wall_s = details.runs.set_index("baseline")["wall_s"]
    for axes, (baseline, power) in zip(both, details.power.groupby("baseline"), strict=True):
        time_s = [*power["time_s"], wall_s[str(baseline)]]
        kw = power[["idle_w", "work_w", "total_w"]].to_numpy() / 1000
        idle, work, total = np.vstack([kw, kw[-1]]).T
        axes.fill_between(time_s, idle, step="post", color=style.LIGHT_GREY, label="idle")
        axes.fill_between(time_s, idle, idle + work, step="post", color=style.SKY, label="work")
        axes.fill_between(
            time_s,
            idle + work,
            total,
            step="post",
            facecolor="none",
            edgecolor=style.RED,
            hatch="//////",
            linewidth=0,
            label="artefact",
        )
        axes.step(time_s, total, where="post", color="black", linewidth=1, label="metered total")
        axes.set(title=f"{power['scenario'].iloc[0]}, baseline {baseline}", xlabel="Wall time (s)")
    both[0].set(ylabel="Cluster power (kW)", ylim=0)
    style.legend_below(figure)
    return figure


def bands(runs: pd.DataFrame) -> Figure:
    """Each published energy against the middle 95% of our repeats, relative to our mean."""
    figure, each = style.panels(3, height_in=3.4, sharex=True, sharey=True)
    for axes, (experiment, rows) in zip(each, runs.groupby("experiment", sort=False), strict=True):
        kwh = rows[["low_kwh", "high_kwh", "published_kwh"]]
        low, high, published = (100 * (kwh.div(rows["energy_kwh"], axis=0) - 1)).to_numpy().T
        y, inside = np.arange(len(rows)), rows["in_band"].to_numpy()
        axes.hlines(
            y,
            low,
            high,
            style.LIGHT_GREY,
            linewidth=7,
            capstyle="butt",
            label="middle 95% of our repeats",
        )
        axes.plot(published[inside], y[inside], "o", color=style.BLUE, label="published, inside")
        axes.plot(
            published[~inside],
            y[~inside],
            "X",
            color=style.RED,
            markersize=8,
            label="published, outside",
        )
        style.label_rows(axes, (rows["baseline"] + ", seed " + rows["seed"].astype(str)).tolist())
        axes.set(title=str(experiment))
    each[1].set(xlabel="Energy, relative to our mean (%)")
    style.legend_below(figure)
    return figure


def triples(changes: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(height_in=2.6)
    sns.boxplot(
        changes,
        x="change_pct",
        y="model",
        color=style.ORANGE,
        saturation=1,
        whis=(2.5, 97.5),
        width=0.5,
        fliersize=3,
        ax=axes,
    )
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    axes.set(xlabel="Change in energy, B against A, over three seeds (%)", ylabel="")
    return figure
