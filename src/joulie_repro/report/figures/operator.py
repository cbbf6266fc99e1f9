"""Figures for someone who runs a cluster."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from joulie_repro.report.figures import style
from joulie_repro.report.what_if import WhatIf

_CAPPED_PARTS = ("CPU", "GPU", "CPU and GPU")


def pareto_front(result: WhatIf) -> Figure:
    figure, (axes,) = style.panels(height_in=4)
    table = _with_part(result.settings)
    for index, (part, rows) in enumerate(table.groupby("part", sort=False)):
        look: dict[str, Any] = {
            "color": style.COLOURS[index],
            "marker": style.MARKERS[index],
            "s": 30,
        }
        axes.scatter(rows["slowdown_change_pct"], rows["saved_pct"], label=f"{part} capped", **look)
    front = table[table["on_front"]].sort_values("slowdown_change_pct")
    axes.plot(
        front["slowdown_change_pct"],
        front["saved_pct"],
        color=style.GREY,
        drawstyle="steps-post",
        label="Pareto front",
    )
    if (best := result.best) is not None:
        point = best["slowdown_change_pct"], best["saved_pct"]
        axes.scatter(*point, s=220, facecolors="none", edgecolors="black", label="best setting")
    axes.axvline(result.slowdown_limit_pct, color=style.RED, linestyle="--", label="slowdown limit")
    style.mark_origin(axes)
    axes.set(
        title=f"Cluster: {result.scenario.name[:60]}",
        xlabel="Change in mean bounded slowdown against A (%)",
        ylabel="Energy saved (%)",
    )
    style.legend_below(figure, most_columns=3)
    return figure


def mapped_share(result: WhatIf) -> float:
    """The eco share of the best setting, or else the smallest."""
    return float(
        result.settings["eco_share"].min() if result.best is None else result.best["eco_share"]
    )


def where_capping_pays(result: WhatIf) -> Figure:
    """The saving by cap and utilisation, at one eco share."""
    table = _with_part(
        result.by_utilisation[result.by_utilisation["eco_share"] == mapped_share(result)]
    )
    table["label"] = table["saved_pct"].map("{:z.1f}".format) + table["pays"].map(
        {True: "*", False: ""}
    )
    parts = [part for part in _CAPPED_PARTS if part in set(table["part"])]
    figure, each = style.panels(len(parts), height_in=3.3, sharey=True)
    reach = max(1, table["saved_pct"].abs().max())
    for axes, part in zip(each, parts, strict=True):
        grid = table[table["part"] == part].pivot(index="utilisation", columns="cap")[::-1]
        sns.heatmap(
            grid["saved_pct"],
            annot=grid["label"],
            fmt="",
            annot_kws={"size": 9},
            cmap="RdBu",
            vmin=-reach,
            vmax=reach,
            cbar=axes is each[-1],
            cbar_kws={"label": "Energy saved (%)"},
            ax=axes,
        )
        axes.set(
            title=f"{part} capped", xlabel="Cap", ylabel="Utilisation" if axes is each[0] else ""
        )
        axes.tick_params(axis="y", rotation=0)
    return figure


def _with_part(table: pd.DataFrame) -> pd.DataFrame:
    cpu, gpu, both = _CAPPED_PARTS
    part = (
        pd.Series(both, table.index)
        .mask(table["cpu_cap"] == 1, gpu)
        .mask(table["gpu_cap"] == 1, cpu)
    )
    return table.assign(part=part, cap=table[["cpu_cap", "gpu_cap"]].min(axis=1))
