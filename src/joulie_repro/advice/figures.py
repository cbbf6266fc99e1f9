"""Figures for someone who runs a cluster."""

from matplotlib.figure import Figure

from joulie_repro.advice.answer import TOO_EMPTY, WhatIf
from joulie_repro.advice.calibration import Calibration
from joulie_repro.advice.options import KINDS
from joulie_repro.report.figures import style


def saving_against_slowdown(result: WhatIf) -> Figure:
    """Every setting that `what_if` tried, with the slowdown limit and the recommendation."""
    figure, (axes,) = style.panels(height_in=4.2)
    tried = result.tried[result.tried["verdict"] != TOO_EMPTY]
    for index, kind in enumerate(KINDS):
        if len(rows := tried[tried["kind"] == kind]):
            look = {"color": style.COLOURS[index], "marker": style.MARKERS[index], "label": kind}
            axes.plot(rows["slowdown_change_pct"], rows["saved_pct"], linestyle="none", **look)  # type: ignore[arg-type]
    if (best := result.best) is not None:
        point = best["slowdown_change_pct"], best["saved_pct"]
        axes.scatter(*point, s=220, facecolors="none", edgecolors="black", label="Recommended")
    axes.axvline(
        result.slowdown_limit_pct, color=style.GREY, linestyle="--", label="Slowdown limit"
    )
    style.mark_origin(axes)
    axes.set(xlabel="Change in mean bounded slowdown (%)", ylabel="Energy saved (%)")
    style.legend_below(figure, most_columns=2)
    return figure


def meter_against_replay(fit: Calibration) -> Figure:
    """A meter's readings by hour, and the replay's watts before and after `fit_meter`'s trial."""
    figure, (axes,) = style.panels(height_in=3.8)
    hour = fit.hours["time_s"] / 3600
    axes.axvspan(
        hour.min(), hour[~fit.hours["fitted"]].min(), color="#EEEEEE", label="Fitted hours"
    )
    axes.plot(hour, fit.hours["power_w"] / 1000, color="black", linewidth=1.8, label="Meter")
    lines = {"predicted_w": "Replay, fitted watts", "unfitted_w": "Replay, starting watts"}
    for index, (column, name) in enumerate(lines.items()):
        axes.plot(hour, fit.hours[column] / 1000, label=name, **style.line_style(index + 1))
    axes.set(xlabel="Hours from the log's start", ylabel="Cluster power (kW)", ylim=0)
    axes.margins(x=0)
    style.legend_below(figure, most_columns=2)
    return figure
