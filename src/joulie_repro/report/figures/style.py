"""One look for every figure."""

from collections.abc import Sequence
from typing import Any

import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
BASELINE_COLOUR = dict(zip("ABCD", COLOURS, strict=False))
BASELINE_MARKER = dict(zip("ABCD", MARKERS, strict=False))
WIDTH_IN = 7.5


def panels(
    columns: int = 1, rows: int = 1, height_in: float = 3.4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, and its axes row by row."""
    # Without `parse_math`, a name with dollar signs stays a name.
    rc = {"text.parse_math": False, "axes.formatter.useoffset": False, "grid.color": "#E6E6E6"}
    sns.set_theme("paper", "whitegrid", list(COLOURS), "DejaVu Sans", font_scale=1.1, rc=rc)
    figure = Figure(figsize=(WIDTH_IN, height_in), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **shared).flat)


def legend_below(figure: Figure, most_columns: int = 6) -> None:
    """One legend for all panels, with each label once."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    columns = min(most_columns, len(handles))
    figure.legend(
        handles.values(),
        handles,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        columnspacing=1.2,
        handletextpad=0.5,
    )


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
