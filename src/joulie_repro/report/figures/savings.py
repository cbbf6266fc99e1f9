"""Figures on where the savings come from, and how sure they are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from joulie_repro.experiment.api import Details
from joulie_repro.report.ablation import AS_RUN, Ablation
from joulie_repro.report.figures import style
from joulie_repro.report.many_seeds import WINDOWS, ManySeeds
from joulie_repro.report.wording import number

_SAVED = "Energy that B saves against A (%)"
_CAPS = {"A": "A, no caps", "B": "B, some nodes capped"}


def saving_by_case(ablations: Sequence[Ablation], cases: Sequence[str]) -> Figure:
    """B's saving in each named case as a bar with its interval, in a panel for each `Ablation`."""
    height_in = 0.5 + len(ablations) * (0.4 + 0.3 * len(cases))
    figure, each = style.panels(1, len(ablations), height_in, sharex=True)
    rows = np.arange(len(cases), dtype=float)
    colours = [style.ORANGE if case == AS_RUN else style.LIGHT_GREY for case in cases]
    for axes, ablation in zip(each, ablations, strict=True):
        saved = np.array([ablation.saved(case) for case in cases])
        axes.barh(rows, saved[:, 0], height=0.7, color=colours)
        style.intervals(axes, rows, saved, color="black", linewidth=1)
        for row, (value, _, high) in zip(rows, saved, strict=True):
            end = np.nanmax([0, value, high]), row
            axes.annotate(number(value), end, (4, 0), textcoords="offset points", va="center")
        style.label_rows(axes, cases)
        axes.margins(x=0.14)
        axes.set(title=ablation.experiment)
    each[-1].set(xlabel=_SAVED)
    return figure


def power_over_time(details: Details) -> Figure:
    """The cluster's power in one run of A and one of B, from `simulate_in_detail`.

    Artefacts are the gap between the power that was reported, and that of idling and work.
    """
    figure, both = style.panels(1, 2, height_in=5.4, sharex=True, sharey=True)
    runs = details.runs.set_index("baseline")
    for axes, (baseline, title) in zip(both, _CAPS.items(), strict=True):
        power, run = details.power[details.power["baseline"] == baseline], runs.loc[baseline]
        minutes = np.append(power["time_s"], run["wall_s"]) * run["time_scale"] / 60
        kw = power[["idle_w", "work_w", "total_w"]].to_numpy() / 1000
        idle, work, total = np.vstack([kw, kw[-1]]).T
        real = idle + work
        layers = [
            ("Idle", 0, idle, style.LIGHT_GREY),
            ("Work", idle, real, style.SKY),
            ("Added by artefacts", real, np.maximum(real, total), style.RED),
            ("Removed by artefacts", np.minimum(real, total), real, style.GREEN),
        ]
        for label, low, high, colour in layers:
            if np.any(high > low):
                axes.fill_between(minutes, low, high, step="post", color=colour, lw=0, label=label)
        axes.step(minutes, total, where="post", color="black", linewidth=1, label="Reported")
        axes.set(title=title, ylabel="Cluster power (kW)")
    both[-1].set(xlabel="Minutes of real time", ylim=0)
    style.legend_below(figure, most_columns=3)
    return figure


def three_seed_savings(study: ManySeeds) -> Figure:
    """B's as-run saving in each set of three seeds of a `ManySeeds`, and over all of them."""
    figure, (axes,) = style.panels(height_in=3)
    for row, scenario in enumerate(study.seeds):
        saved_pct = study.three_seed_savings(scenario)
        spread_rows = row + np.linspace(-0.25, 0.25, saved_pct.size)
        axes.scatter(saved_pct, spread_rows, s=14, color=style.ORANGE, label="Three seeds")
        mean_pct = study.saved(scenario).value
        axes.vlines(mean_pct, row - 0.38, row + 0.38, color="black", label="All the seeds")
    style.label_rows(axes, list(study.seeds))
    axes.set(xlabel=_SAVED)
    style.legend_below(figure)
    return figure


def saving_by_run_length(ours: pd.DataFrame, published: pd.DataFrame) -> Figure:
    """Each seed's saving against how much longer B lasts than A, under both windows.

    `ours` is the result of `many_seeds.by_seed`, and `published` the same for a report's runs.
    """
    figure, (axes,) = style.panels(height_in=4)
    for (window, label), colour, marker in zip(
        WINDOWS.items(), (style.RED, style.BLUE), style.MARKERS, strict=False
    ):
        axes.scatter(ours["longer"], ours[window], s=14, color=colour, marker=marker, label=label)
    axes.scatter(
        published["longer"],
        published["own"],
        color="black",
        marker="*",
        label="Published, until its own last job",
    )
    style.mark_origin(axes)
    axes.set(xlabel="How much longer B lasts than A (%)", ylabel=_SAVED)
    style.legend_below(figure)
    return figure
