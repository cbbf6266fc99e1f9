"""The figures of "When capping pays"."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from joulie_repro.report.busy_cluster import NAMES, PERFORMANCE, STANDARD, BusyCluster
from joulie_repro.report.cap_formula import CappedGpu
from joulie_repro.report.figures import style

_LOAD = "Load: share of the cluster that jobs hold (%)"
_LOADS = np.linspace(0, 1, 101)


def formula_against_simulation(gpu: CappedGpu, check: pd.DataFrame) -> Figure:
    """The formula's saving as lines, and the result of `check_formula` as dots, for each draw."""
    figure, (axes,) = style.panels()
    for index, (_, points) in enumerate(check.groupby("draw")):
        draw = points["draw"].iloc[0]
        line = replace(gpu, draw=draw).saved_pct(_LOADS)
        axes.plot(100 * _LOADS, line, **style.line_style(index))
        axes.scatter(
            100 * points["load"],
            points["simulated_pct"],
            color=style.COLOURS[index],
            marker=style.MARKERS[index],
            label=f"Draw {draw:.0%}",
            zorder=3,
        )
    axes.set(xlabel=_LOAD, ylabel="Energy saved (%)", xlim=(0, 100))
    style.legend_below(figure)
    return figure


def saving_map(gpu: CappedGpu, places: pd.DataFrame) -> Figure:
    """The formula's saving over load and job draw, with rows of `place_on_the_map` marked."""
    figure, (axes,) = style.panels(height_in=4.4)
    draws = np.linspace(0.3, 1, 71)
    saved_pct = replace(gpu, draw=draws[:, None]).saved_pct(_LOADS)
    grid = 100 * _LOADS, 100 * draws, saved_pct
    levels = [1, 2, 5, 10, 15, 20, 25]
    shades = colormaps["Blues"](np.linspace(0, 0.6, len(levels) + 1))
    axes.contourf(*grid, levels, colors=shades, extend="both")
    lines = axes.contour(*grid, levels, colors=style.GREY, linewidths=0.7)
    axes.clabel(lines, fmt="%g%%", fontsize=10, colors="black")

    # The lowest mark has its label below, since two of the experiments lie close together.
    places = places.sort_values("Draw (%)")
    marks = zip(places["Scenario"], places["Load (%)"], places["Draw (%)"], strict=True)
    for index, (name, load, draw) in enumerate(marks):
        axes.plot(load, draw, "o", color=style.RED, markeredgecolor="white", markersize=7)
        axes.annotate(
            name,
            (load, draw),
            xytext=(14, 14 if index else -14),
            textcoords="offset points",
            arrowprops={"arrowstyle": "-", "color": style.RED, "relpos": (0, 0.5)},
            va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5, "alpha": 0.9},
        )
    axes.set(xlabel=_LOAD, ylabel="Draw: a job's watts as a share of the peak (%)")
    axes.set_title(f"Energy saved by a {gpu.cap:.0%} cap on every GPU", fontsize=11)
    axes.grid(visible=False)
    return figure


def who_pays(cluster: BusyCluster) -> Figure:
    """For each way to run a `BusyCluster`, the energy saved, and how much later jobs end."""
    figure, (top, bottom) = style.panels(1, 2, height_in=5.8)
    names = list(NAMES)[1:]
    rows = np.arange(len(names), dtype=float)
    saved = np.array([cluster.saved(name) for name in names])
    style.intervals(top, rows, saved, color=style.GREEN, marker="D")
    top.set(xlabel="Energy saved against A (%)")
    for index, job_class in enumerate((PERFORMANCE, STANDARD)):
        later = np.array([cluster.later(job_class, name) for name in names])
        look = {"color": style.COLOURS[index], "marker": style.MARKERS[index], "label": job_class}
        style.intervals(bottom, rows + 0.3 * (index - 0.5), later, **look)
    bottom.set(xlabel="Jobs end later than under A (minutes)")
    for axes in (top, bottom):
        style.label_rows(axes, [NAMES[name] for name in names])
    style.legend_below(figure)
    return figure


def sobol_bars(ranking: pd.DataFrame) -> Figure:
    """The result of `sobol_ranking`, with two bars for each input."""
    figure, (axes,) = style.panels(height_in=3.0)
    rows = np.arange(len(ranking))
    for index, column in enumerate(ranking.columns[1:]):
        label = column.removesuffix(" (%)")
        bars = axes.barh(rows + 0.38 * (index - 0.5), ranking[column], 0.38, label=label)
        axes.bar_label(bars, fmt="{:z.0f}", padding=2, fontsize=9)
    style.label_rows(axes, ranking["Input"].tolist())
    axes.set(xlabel="Share of the saving's variance (%)")
    axes.margins(x=0.08)
    style.legend_below(figure)
    return figure
