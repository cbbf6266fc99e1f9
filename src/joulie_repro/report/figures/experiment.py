"""The figures of the three reports, under their names there. Published values are hollow marks."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from joulie_repro.report.effects import seed_means
from joulie_repro.report.families import family_name
from joulie_repro.report.figures import style
from joulie_repro.report.replication import MEASURES, Replication
from joulie_repro.report.wording import number

_PUBLISHED: dict[str, Any] = {
    "facecolors": "none",
    "edgecolors": "black",
    "label": "published",
    "s": 45,
    "zorder": 4,
}
_RATIOS = {
    "saved": "Energy saved (%)",
    "lost": "Throughput lost (%)",
    "longer": "Wall time added (%)",
}
_FAMILY_SAVED, _FAMILY_SLOWDOWN = "Energy saved by its nodes (%)", "Mean slowdown of its jobs (%)"
_SHOWS_AS_ZERO = 0.05  # percent


def runtime_distribution(replication: Replication) -> Figure:
    """The wall time of a `Replication` by baseline: a box over the seeds, and a dot for each."""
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
    x = ours["baseline"].map("ABC".index) - 0.06
    axes.scatter(x, ours["wall_s"], color=style.GREY, label="ours", zorder=3)
    if not published.empty:
        x = published["baseline"].map("ABC".index) + 0.06
        axes.scatter(x, published["wall_s"], **_PUBLISHED)
    axes.set(xlabel="Baseline", ylabel=MEASURES["wall_s"])
    style.legend_below(figure)
    return figure


def energy_vs_makespan(replication: Replication) -> Figure:
    """The energy of a `Replication` against its wall time: a dot per seed, a star per baseline."""
    figure, (axes,) = style.panels(height_in=4)
    _by_baseline(axes, replication.by_seed, replication.published, "wall_s", "energy_kwh")
    for baseline, runs in replication.by_seed.groupby("baseline"):
        colour, size = style.BASELINE_COLOUR[str(baseline)], _size(baseline)
        mean = runs["wall_s"].mean(), runs["energy_kwh"].mean()
        axes.scatter(*mean, s=5 * size, marker="*", color=colour, edgecolors="black", zorder=3)
    axes.set(xlabel=MEASURES["wall_s"], ylabel=MEASURES["energy_kwh"])
    style.legend_below(figure, most_columns=3)
    return figure


def baseline_means(replication: Replication) -> Figure:
    """The mean energy, throughput and wall time of a `Replication`, as bars."""
    measures = ["energy_kwh", "throughput_jobs_per_sim_hr", "wall_s"]
    figure, each = style.panels(1, len(measures), height_in=4.6)
    for axes, measure in zip(each, measures, strict=True):
        means = replication.by_seed.groupby("baseline")[measure].mean()
        _bars(axes, means, list(means.index.map(style.BASELINE_COLOUR)))
        if replication.has_published_means:
            published = replication.published.groupby("baseline")[measure].mean()
            axes.scatter(published, range(len(published)), **_PUBLISHED)
        axes.set(xlabel=MEASURES[measure])
    style.legend_below(figure)
    return figure


def completion_summary(replication: Replication) -> Figure:
    """How many runs of a `Replication` ended within the timeout, and how many did not."""
    figure, (axes,) = style.panels(height_in=2)
    completed = replication.runs.groupby("baseline")["completed"]
    in_time, late = completed.sum(), completed.size() - completed.sum()
    rows = range(len(in_time))
    axes.barh(rows, in_time, color=in_time.index.map(style.BASELINE_COLOUR))
    hatched: dict[str, Any] = {"color": "white", "edgecolor": style.GREY, "hatch": "///"}
    ends = axes.barh(rows, late, left=in_time, **hatched)
    labels = [
        f"{a:,} in time ({a / (a + b):.0%}), {b:,} late" for a, b in zip(in_time, late, strict=True)
    ]
    axes.bar_label(ends, labels, padding=5)
    style.label_rows(axes, list(in_time.index))
    axes.set(xlabel="Runs", xlim=(0, 2.1 * completed.size().max()))
    axes.grid(visible=False)
    axes.locator_params(axis="x", integer=True)
    return figure


def relative_tradeoff_vs_a(replication: Replication) -> Figure:
    """The energy saved against the throughput lost in a `Replication`, with a dot per seed."""
    figure, (axes,) = style.panels()
    ours, published = replication.by_seed, replication.published
    theirs = published if published.empty else _seed_ratios(published)
    _by_baseline(axes, _seed_ratios(ours), theirs, "lost", "saved")
    style.mark_origin(axes)
    axes.set(xlabel=_RATIOS["lost"], ylabel=_RATIOS["saved"])
    style.legend_below(figure)
    return figure


def relative_tradeoff_bars_vs_a(replication: Replication) -> Figure:
    """The mean of a `Replication`'s per-seed changes against A, as bars on one axis."""

    def means(runs: pd.DataFrame) -> "pd.Series[float]":
        table = _seed_ratios(runs).groupby("baseline")[list(_RATIOS)].mean()
        return pd.Series(
            {
                f"{label.removesuffix(' (%)')}, {baseline}": table[ratio][baseline]
                for ratio, label in _RATIOS.items()
                for baseline in "BC"
            }
        )

    figure, (axes,) = style.panels(height_in=3)
    ours = means(replication.by_seed)
    _bars(axes, ours, [style.BASELINE_COLOUR[baseline] for baseline in "BC"])
    if replication.has_published_means:
        axes.scatter(means(replication.published), range(len(ours)), **_PUBLISHED)
    axes.set(xlabel="Percent of A")
    style.legend_below(figure)
    return figure


def hardware_family_tradeoff_vs_a(replication: Replication) -> Figure:
    """For each hardware family of a `Replication`, its energy saved against its jobs' slowdown."""
    figure, both = style.panels(1, 2, height_in=5.4, sharex=True, sharey=True)
    for axes, baseline in zip(both, "BC", strict=True):
        families = _families(replication, baseline)
        names = families.index.where(
            families["slowdown_pct"].notna(), families.index + " (no jobs)"
        )
        points = families.set_axis(names).fillna(0)
        axes.scatter(points["slowdown_pct"], points["saved_pct"], **style.point_style(baseline))
        axes.update_datalim([(-0.1, 0), (1, 0)])
        axes.margins(y=0.15)
        style.mark_origin(axes)
        _name_points(axes, points["slowdown_pct"], points["saved_pct"])
        axes.set(title=f"Baseline {baseline}", ylabel="Energy saved (%)")
    both[-1].set(xlabel="Mean slowdown of the family's jobs (%)")
    return figure


def hardware_family_rankings(replication: Replication, baseline: str) -> Figure:
    """The hardware families of a `Replication` under B or C, ranked by saving and by slowdown.

    Where no family's jobs are slowed, a title says so in place of the second ranking.
    """
    families = _families(replication, baseline)
    rankings = {_FAMILY_SAVED: families["saved_pct"]}
    if is_slowed := (families["slowdown_pct"].abs() >= _SHOWS_AS_ZERO).any():
        rankings[_FAMILY_SLOWDOWN] = families["slowdown_pct"].dropna()
    height_in = len(rankings) * (1 + 0.25 * len(families))
    figure, each = style.panels(1, len(rankings), height_in=height_in)
    for axes, (label, values) in zip(each, rankings.items(), strict=True):
        _bars(axes, values.sort_values(ascending=False), [style.BASELINE_COLOUR[baseline]])
        axes.set(xlabel=label)
    if not is_slowed:
        each[0].set_title(f"Under {baseline}, every family's slowdown is 0.0%.", fontsize=10)
    return figure


def _families(replication: Replication, baseline: str) -> pd.DataFrame:
    families = replication.families
    return families[families["baseline"] == baseline].set_index("family").rename(family_name)


def _bars(axes: Axes, values: "pd.Series[float]", colours: list[str]) -> None:
    """A bar for each value, with its name at the left and its number at the right."""
    axes.barh(range(len(values)), values, color=colours)
    style.label_rows(axes, list(values.index))
    for row, value in enumerate(values):
        axes.text(1.02, row, number(value), va="center", transform=axes.get_yaxis_transform())
    axes.use_sticky_edges = False


def _by_baseline(axes: Axes, ours: pd.DataFrame, published: pd.DataFrame, x: str, y: str) -> None:
    for baseline, runs in ours.groupby("baseline"):
        look: dict[str, Any] = style.point_style(str(baseline)) | {"label": f"{baseline}, ours"}
        axes.scatter(runs[x], runs[y], s=_size(baseline), **look)
        if not published.empty:
            theirs = published[published["baseline"] == baseline]
            look = {**_PUBLISHED, "marker": look["marker"], "label": f"{baseline}, published"}
            axes.scatter(theirs[x], theirs[y], **look)


def _size(baseline: object) -> float:
    return 100 if baseline == "B" else 35  # C often lies exactly on B


def _name_points(axes: Axes, x: "pd.Series[float]", y: "pd.Series[float]") -> None:
    """Neighbours at about the same height share one label, which names them from left to right."""
    for is_left, heights in y.sort_values().groupby(x < np.mean(axes.get_xlim())):
        is_new_line = heights.diff() > 0.08 * np.ptp(axes.get_ylim())
        for _, line in heights.groupby(is_new_line.cumsum()):
            places = x[line.index].sort_values()
            axes.annotate(
                textwrap.fill(", ".join(places.index), 38),
                (places.max() if is_left else places.min(), line.mean()),
                xytext=(8 if is_left else -8, 2),
                textcoords="offset points",
                ha="left" if is_left else "right",
                fontsize=9,
            )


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
