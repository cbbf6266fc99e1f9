"""Figures of the power models against measured GPUs."""

from matplotlib.figure import Figure

from joulie_repro import fitting
from joulie_repro.report import real_hardware
from joulie_repro.report.figures import style

_LABELS = {"energy_saved": real_hardware.ENERGY_SAVED, "speed_lost": real_hardware.SPEED_LOST}


def response_to_caps(quantity: str = "energy_saved") -> Figure:
    """The busy jobs' "energy_saved" or "speed_lost" over the cap, with a panel for each card.

    Dots are measurements. Lines are the three models, none of which has seen the panel's card.
    """
    figure, each = style.panels(2, 3, height_in=6.2, sharex=True, sharey=True)
    figure.delaxes(each.pop())
    for index, model in enumerate(real_hardware.MODELS):
        for axes, (gpu, steps) in zip(
            each, real_hardware.by_cap(model).groupby("gpu"), strict=True
        ):
            if index == 0:
                axes.axhline(0, color=style.GREY, linewidth=0.8)
                axes.plot(steps["cap"], steps[quantity], "ko", ms=4, zorder=3, label="real card")
                axes.set_title(str(gpu), fontsize="medium")
            predicted = steps[f"predicted_{quantity}"]
            axes.plot(steps["cap"], predicted, label=_name(model), **style.line_style(index))
    for axes in each[-2:]:
        axes.set_xlabel("Cap (% of peak)")
        axes.tick_params(labelbottom=True)
    each[2].set_ylabel(_LABELS[quantity])
    figure.legend(
        *each[0].get_legend_handles_labels(),
        loc="center",
        bbox_to_anchor=(0.78, 0.17),
        frameon=False,
    )
    return figure


def predicted_against_measured() -> Figure:
    """The energy saved in each run of a busy job at a cap from 50%, with a panel for each model."""
    figure, each = style.panels(1, 3, height_in=7.2, sharex=True, sharey=True)
    for axes, model in zip(each, real_hardware.MODELS, strict=True):
        usual = real_hardware.left_out(model)
        usual = usual[usual["range"] == fitting.USUAL]
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.8)
        for index, (gpu, runs) in enumerate(usual.groupby("gpu")):
            saved = 100 * (1 - fitting.energy_of(runs))
            predicted, marker = saved - runs["energy_miss"], style.MARKERS[index]
            axes.plot(saved, predicted, marker, ms=3, alpha=0.7, label=gpu)
        axes.set_title(_name(model), fontsize="medium")
    each[1].set_ylabel("Energy saved in the model (%)")
    each[2].set_xlabel("Energy saved on the real card (%)")
    style.legend_below(figure, most_columns=3)
    return figure


def _name(model: str) -> str:
    return model if model == real_hardware.PRINTED else f"model “{model}”"
