"""One look for every figure."""

from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from joulie_repro.arrays import Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the distinction.
BLUE, ORANGE, GREEN, PURPLE, RED, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#D55E00",
    "#56B4E9",
)
GREY, LIGHT_GREY = "#555555", "#BBBBBB"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY)
MARKERS = ("o", "s", "^", "D", "v", "P")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
BASELINE_COLOUR = dict(zip("ABCDE", COLOURS, strict=False))
BASELINE_MARKER = dict(zip("ABCDE", MARKERS, strict=False))
# On a phone's screen a point of this width is one pixel, so 10-point text can be read there.
WIDTH_IN = 5.0
# Fonts that journals accept, and SVG ids that are the same on every run.
SAVING: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "joulie-repro"}
_AXES: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": LIGHT_GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.columnspacing": 1.2,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "text.parse_math": False,
}


class _BookFigure(Figure):
    """A figure that carries its own settings, so that Matplotlib's global ones stay the user's."""

    def draw(self, renderer: RendererBase) -> None:
        # A name with dollar signs stays a name.
        for text in self.findobj(Text):
            text.set_parse_math(False)
        super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with rc_context(SAVING):
            super().savefig(*args, **options)


def panels(
    columns: int = 1, rows: int = 1, height_in: float = 3.4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure that reads on a phone, and its axes row by row."""
    figure = _BookFigure(figsize=(WIDTH_IN, height_in), layout="constrained")
    with rc_context(_AXES):
        each = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for axes in each:
        axes.tick_params(which="both", length=0, grid_color="#E6E6E6")
    return figure, each


def legend_below(figure: Figure, most_columns: int = 6) -> None:
    """One legend for all panels, with each label once, in as many columns as fit."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    for columns in range(min(most_columns, len(handles)), 0, -1):
        with rc_context(_AXES):
            legend = figure.legend(
                handles.values(), handles, loc="outside lower center", ncols=columns
            )
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "linestyle": DASHES[index], "linewidth": 1.8}


def point_style(baseline: str) -> dict[str, Any]:
    return {
        "color": BASELINE_COLOUR[baseline],
        "marker": BASELINE_MARKER[baseline],
        "label": baseline,
    }


def intervals(axes: Axes, y: Floats, estimates: Floats, **style: Any) -> None:
    """Draw rows of (value, low, high) as dots on horizontal lines."""
    value, low, high = estimates.T
    axes.errorbar(
        value, y, xerr=[value - low, high - value], linestyle="none", markersize=6, **style
    )


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name the rows of a horizontal plot from the top down, and mark zero."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    axes.axvline(0, color=GREY, linewidth=0.8)


def mark_origin(axes: Axes) -> None:
    """For percentages. The axes keep some width, even where every value is zero."""
    axes.update_datalim([(-0.1, -0.01), (0.1, 0.01)])
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.autoscale()
