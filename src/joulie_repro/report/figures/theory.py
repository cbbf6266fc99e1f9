"""Figures of the derivations."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from joulie_repro.hardware import Gpu
from joulie_repro.report import derivations
from joulie_repro.report.figures import style
from joulie_repro.report.real_hardware import SPEED_LOST

_READINGS = {
    "documented": "Printed formula",
    "power-limit": "Limit on the printed curve",
    "measured": "Law fitted to measurements",
}


def cap_loss(gpu: Gpu, cap: float, cards: pd.DataFrame) -> Figure:
    """The speed that a fully busy GPU loses at each cap that it accepts, in each reading.

    `cards` is the result of `measured_at(cap)`, and is drawn as dots.
    """
    figure, (axes,) = style.panels(height_in=4.2)
    caps = np.linspace(gpu.lowest_cap_w / gpu.peak_w, 1, 60)
    formula, limit, code = derivations.cap_losses_pct(gpu, caps).values()
    losses = formula, limit, derivations.measured_loss_pct(gpu, caps), code
    labels = *_READINGS.values(), "Joulie's code"
    for index, (label, loss_pct) in enumerate(zip(labels, losses, strict=True)):
        axes.plot(100 * caps, loss_pct, label=label, **style.line_style(index))
    at_cap = np.full(len(cards), 100 * cap)
    axes.scatter(at_cap, cards[SPEED_LOST], s=18, color="black", label="Measured cards", zorder=3)
    axes.set(xlabel="Cap (% of the peak power)", ylabel=SPEED_LOST, ylim=0)
    style.legend_below(figure)
    return figure


def energy_per_work(gpu: Gpu, cap: float) -> Figure:
    """What a cap on a GPU saves of a job's energy, against the job's draw, under three models."""
    figure, (axes,) = style.panels(height_in=4)
    draws = np.linspace(gpu.idle_w / gpu.peak_w, 1, 200)[1:]
    for index, (model, label) in enumerate(_READINGS.items()):
        saved_pct = derivations.gpu_saving_per_work_pct(gpu, draws, cap, model)
        axes.plot(100 * draws, saved_pct, label=label, **style.line_style(index))
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    axes.set(
        xlabel="The job's draw without a cap (% of the peak power)",
        ylabel="Energy saved per unit of work (%)",
    )
    style.legend_below(figure)
    return figure
