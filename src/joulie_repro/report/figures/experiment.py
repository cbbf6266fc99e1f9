"""The figures of the three reports, under their names there. Published values are hollow marks."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from joulie_repro.report.effects import seed_means
from joulie_repro.report.figures import style
from joulie_repro.report.replication import MEASURES, Replication

_PUBLISHED: dict[str, Any] = {
    "facecolors": "none",
    "edgecolors": "black",
    "label": "published",
    "zorder": 4,
}
_BASELINES = ["A", "B", "C"]
_RATIOS = {
    "saved": "Energy saved (%)",
    "lost": "Throughput lost (%)",
    "longer": "Makespan increase (%)",
}
_FAMILY_MEASURES = {
    "saved_pct": "Energy saved by its nodes (%)",
    "slowdown_pct": "Mean slowdown of its jobs (%)",
}


def runtime_distribution(replication: Replication) -> Figure:
    figure, (axes,) = style.panels()
    ours, published = replication.by_seed, replication.published
    sns.boxplot(
        ours,
        x="baseline",
        y="wall_s",
        hue="baseline",
        palette=style.BASELINE_COLOUR,
        fill=False,
        width=0.5,
        showfliers=False,
        legend=False,
        ax=axes,
    )
    position = pd.Index(_BASELINES).get_indexer
    axes.scatter(
        position(pd.Index(ours["baseline"])) - 0.05,
        ours["wall_s"],
        color=style.GREY,
        label="ours",
        zorder=3,
    )
    _published(axes, position(pd.Index(published["baseline"])) + 0.05, published["wall_s"])
    axes.set(xlabel="Baseline", ylabel=MEASURES["wall_s"])
    style.legend_below(figure)
    return figure


def energy_vs_makespan(replication: Replication) -> Figure:
    figure, (axes,) = style.panels()
    for baseline, runs in replication.by_seed.groupby("baseline"):
        look = style.point_style(str(baseline))
        size = 2 if baseline == "B" else 1  # C often lies exactly on B
        axes.scatter(runs["wall_s"], runs["energy_kwh"], s=35 * size, **look)
        mean = runs["wall_s"].mean(), runs["energy_kwh"].mean()
        axes.scatter(
            *mean, s=200 * size, marker="*", color=look["color"], edgecolors="black", zorder=3
        )
    axes.scatter(
        [], [], s=150, marker="*", color=style.LIGHT_GREY, edgecolors="black", label="mean"
    )
    _published_by_baseline(axes, replication.published, "wall_s", "energy_kwh")
    axes.set(xlabel=MEASURES["wall_s"], ylabel=MEASURES["energy_kwh"])
    style.legend_below(figure, most_columns=7)
    return figure


def baseline_means(replication: Replication) -> Figure:
    measures = ["energy_kwh", "throughput_jobs_per_sim_hr", "wall_s"]
    published = replication.published if replication.has_published_means else None
    return _bars(
        {name: MEASURES[name] for name in measures}, replication.by_seed, published, digits=1
    )


def completion_summary(replication: Replication) -> Figure:
    figure, (counts, shares) = style.panels(2, height_in=3)
    completed = replication.runs.groupby("baseline")["completed"]
    in_time, late = completed.sum(), completed.size() - completed.sum()
    colours = in_time.index.map(style.BASELINE_COLOUR)
    counts.bar(in_time.index, in_time, color=colours)
    hatched: dict[str, Any] = {"color": "white", "edgecolor": style.GREY, "hatch": "///"}
    tops = counts.bar(late.index, late, bottom=in_time, label="past the timeout", **hatched)
    counts.bar_label(tops, [f"{a} in time\n{b} late" for a, b in zip(in_time, late, strict=True)])
    counts.set(xlabel="Baseline", ylabel="Runs", ylim=(0, 1.3 * completed.size().max()))
    shares.bar_label(shares.bar(in_time.index, 100 * completed.mean(), color=colours), fmt="%.0f%%")
    shares.set(xlabel="Baseline", ylabel="Runs within the timeout (%)", ylim=(0, 112))
    for axes in (counts, shares):
        axes.grid(axis="x", visible=False)
    style.legend_below(figure)
    return figure


def relative_tradeoff_vs_a(replication: Replication) -> Figure:
    figure, (axes,) = style.panels()
    for baseline, seeds in _seed_ratios(replication.by_seed).groupby("baseline"):
        size = 70 if baseline == "B" else 35
        axes.scatter(seeds["lost"], seeds["saved"], s=size, **style.point_style(str(baseline)))
    if not replication.published.empty:
        _published_by_baseline(axes, _seed_ratios(replication.published), "lost", "saved")
    style.mark_origin(axes)
    axes.set(xlabel=_RATIOS["lost"], ylabel=_RATIOS["saved"])
    style.legend_below(figure)
    return figure


def relative_tradeoff_bars_vs_a(replication: Replication) -> Figure:
    published = _seed_ratios(replication.published) if replication.has_published_means else None
    return _bars(_RATIOS, _seed_ratios(replication.by_seed), published, digits=2, sharey=True)


def hardware_family_tradeoff_vs_a(replication: Replication) -> Figure:
    figure, both = style.panels(2, height_in=3.8, sharex=True, sharey=True)
    for axes, (baseline, families) in zip(
        both, replication.families.groupby("baseline"), strict=True
    ):
        sns.scatterplot(
            families,
            x="slowdown_pct",
            y="saved_pct",
            hue="family",
            style="family",
            palette="colorblind",
            s=80,
            ax=axes,
        )
        axes.legend().remove()
        style.mark_origin(axes)
        axes.set(
            title=f"Baseline {baseline}",
            xlabel=_FAMILY_MEASURES["slowdown_pct"],
            ylabel=_FAMILY_MEASURES["saved_pct"],
        )
    style.legend_below(figure, most_columns=4)
    return figure


def hardware_family_rankings(replication: Replication, baseline: str) -> Figure:
    families = replication.families[replication.families["baseline"] == baseline]
    figure, both = style.panels(2, height_in=1.2 + 0.3 * len(families))
    for axes, (measure, label) in zip(both, _FAMILY_MEASURES.items(), strict=True):
        ranked = families.sort_values(measure, ascending=False)
        bars = axes.barh(
            range(len(ranked)), ranked[measure].fillna(0), color=style.BASELINE_COLOUR[baseline]
        )
        labels = ["no jobs" if np.isnan(value) else f"{value:z.2f}" for value in ranked[measure]]
        axes.bar_label(bars, labels, padding=3)
        style.label_rows(axes, ranked["family"].tolist())
        axes.use_sticky_edges = False
        axes.margins(x=0.3)
        axes.set(xlabel=label)
    return figure


def _bars(
    labels: dict[str, str],
    ours: pd.DataFrame,
    published: pd.DataFrame | None,
    digits: int,
    **shared: bool,
) -> Figure:
    """A panel for each measure, with each baseline's mean as a bar and as a number below it."""
    figure, each = style.panels(len(labels), height_in=3.1, **shared)
    for axes, (measure, label) in zip(each, labels.items(), strict=True):
        means = ours.groupby("baseline")[measure].mean()
        names = [f"{baseline}\n{mean:z,.{digits}f}" for baseline, mean in means.items()]
        axes.bar(names, means, color=means.index.map(style.BASELINE_COLOUR))
        if published is not None:
            _published(axes, range(len(means)), published.groupby("baseline")[measure].mean())
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.grid(axis="x", visible=False)
        axes.set(ylabel=label)
    if published is not None:
        style.legend_below(figure)
    return figure


def _published(axes: Axes, x: ArrayLike, y: "pd.Series[float]") -> None:
    if len(y):
        axes.scatter(x, y, s=40, **_PUBLISHED)


def _published_by_baseline(axes: Axes, published: pd.DataFrame, x: str, y: str) -> None:
    for baseline, runs in published.groupby("baseline"):
        look: dict[str, Any] = {"marker": style.BASELINE_MARKER[str(baseline)], **_PUBLISHED}
        look["label"] = f"{baseline}, published"
        axes.scatter(runs[x], runs[y], s=45, **look)


def _seed_ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """B and C against the A of the same seed, in percent."""

    def change_pct(measure: str) -> "pd.Series[float]":
        means = seed_means(runs, measure, window="own")
        ratios = means[["B", "C"]].div(means["A"], axis=0)
        return 100 * (
            ratios.melt(ignore_index=False).set_index("baseline", append=True)["value"] - 1
        )

    columns = {
        "saved": -change_pct("energy_kwh"),
        "lost": -change_pct("throughput_jobs_per_sim_hr"),
        "longer": change_pct("wall_s"),
    }
    return pd.DataFrame(columns).reset_index()
