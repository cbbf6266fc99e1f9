"""Figures of the derivations."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from joulie_repro.hardware import Cpu, Gpu
from joulie_repro.report import derivations
from joulie_repro.report.figures import style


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
