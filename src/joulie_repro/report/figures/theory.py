"""Figures of the derivations, and of the formula against measured GPUs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from joulie_repro.hardware import Cpu, Gpu
from joulie_repro.report import derivations
from joulie_repro.report.figures import style
from joulie_repro.report.real_gpus import FIT_RANGES
from joulie_repro.sim.laws import documented_gpu_speed


def cap_loss(gpus: Mapping[str, Gpu], cap: float) -> Figure:
    """Each reading of the loss: over the cap at each GPU's γ, and over γ at one cap."""
    figure, each = style.panels(3, 2, height_in=5.4, sharey=True)
    gammas = np.linspace(0.7, 2.2, 60)
    for index, (name, gpu) in enumerate(gpus.items()):
        caps = np.linspace(gpu.lowest_cap_w / gpu.peak_w, 1, 60)
        over_cap = derivations.cap_losses_pct(gpu, caps)
        over_gamma = derivations.cap_losses_pct(gpu, cap, gammas)
        at_own_gamma = derivations.cap_losses_pct(gpu, cap)
        for upper, lower, reading in zip(each[:3], each[3:], over_cap, strict=True):
            upper.plot(100 * caps, over_cap[reading], label=name, **style.line_style(index))
            upper.set(title=reading, xlabel="Cap (% of peak)")
            lower.plot(gammas, over_gamma[reading], **style.line_style(index))
            lower.plot(
                gpu.gamma,
                at_own_gamma[reading],
                "o",
                color=style.COLOURS[index],
                markeredgecolor="black",
                zorder=3,
            )
            lower.set(xlabel=f"γ, at a {cap:.0%} cap")
    for axes in (each[0], each[3]):
        axes.set(ylabel="Throughput lost (%)", ylim=0)
    style.legend_below(figure)
    return figure


def energy_per_work(cpu: Cpu, gpu: Gpu, cap: float, s: float) -> Figure:
    figure, (left, right) = style.panels(2, sharey=True)
    load = np.linspace(0.05, 1, 200)
    capped, uncapped = (derivations.cpu_joules_per_work_s(cpu, load, f, s) for f in (cap, 1))
    left.plot(load, 100 * (capped / uncapped - 1), label="CPU, both models", **style.line_style(0))
    left.set(xlabel="CPU load u", ylabel="Change in energy per unit of work (%)")
    for index, model in enumerate(("documented", "power-limit"), start=1):
        capped, uncapped = (
            derivations.gpu_joules_per_work_s(gpu, load, c, model) for c in (cap, 1)
        )
        right.plot(
            load, 100 * (capped / uncapped - 1), label=f"GPU, {model}", **style.line_style(index)
        )
    right.set(xlabel="GPU utilisation g")
    for axes in (left, right):
        axes.axhline(0, color=style.GREY, linewidth=0.8)
    style.legend_below(figure)
    return figure


def measured_speed(measured: pd.DataFrame, fits: pd.DataFrame, printed_gamma: float) -> Figure:
    figure, each = style.panels(2, 2, height_in=5.4, sharex=True, sharey=True)
    fitted = fits.set_index(["GPU", "Load", "Fitted to"])["γ"].to_dict()
    for axes, ((gpu, load), rows) in zip(
        each, measured.groupby(["gpu", "load"], sort=False), strict=True
    ):
        cap_pct = 100 * rows["cap"]
        axes.fill_between(
            cap_pct,
            rows["speed_p10"],
            rows["speed_p90"],
            color="#DDDDDD",
            label="10th to 90th percentile",
        )
        axes.plot(
            cap_pct, rows["speed_median"], "o", color="black", label="measured median", zorder=3
        )
        curves = {f"printed, γ = {printed_gamma:g}": (printed_gamma, 0.0)}
        curves |= {
            f"fitted to {name}": (fitted[gpu, load, name], low) for name, low in FIT_RANGES.items()
        }
        for index, (label, (gamma, lowest)) in enumerate(curves.items()):
            caps = np.linspace(max(lowest, rows["cap"].min()), 1, 50)
            axes.plot(
                100 * caps,
                documented_gpu_speed(caps, 1, gamma),
                label=label,
                **style.line_style(index),
            )
        axes.set(
            title=f"{gpu}, {load} jobs", xlabel="Cap (% of the highest)", ylabel="Relative speed"
        )
        axes.label_outer()
    style.legend_below(figure, most_columns=3)
    return figure


def measured_energy(measured: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(height_in=3.2)
    for index, ((gpu, load), rows) in enumerate(measured.groupby(["gpu", "load"], sort=False)):
        change_pct = 100 * (rows["energy_ratio_median"] - 1)
        axes.plot(
            100 * rows["cap"],
            change_pct,
            label=f"{gpu}, {load}",
            marker=style.MARKERS[index],
            **style.line_style(index),
        )
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    axes.set(xlabel="Cap (% of the highest)", ylabel="Change in a job's energy (%)")
    style.legend_below(figure)
    return figure
