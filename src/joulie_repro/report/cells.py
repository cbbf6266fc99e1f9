"""A table as it is shown: in a terminal, on a page, or in a paper."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from joulie_repro.text import one_line

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

DEFAULT_DIGITS = 2
_MISSING = "–"
_UNWRAPPED = 1_000_000  # wider than any table, so that no cell is ever cut short
# What pandas leaves as it is, and pdfLaTeX prints wrongly or not at all.
_LATEX_SYMBOLS = str.maketrans(
    {"−": "$-$", "<": "$<$", ">": "$>$", "|": "$|$", "≤": r"$\leq$", "≥": r"$\geq$", "[": "{[}"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "γ": r"$\gamma$", "τ": r"$\tau$", "≈": r"$\approx$"}
)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not pd.isna(float(value))


def yes_or_no(value: Any) -> Any:
    """A truth value as a word. Any other value is returned as it is."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return value


def cell_text(value: Any, digits: int) -> str:
    if is_number(value):
        return f"{value:,}" if isinstance(value, Integral) else f"{value:z,.{digits}f}"
    return _MISSING if pd.isna(value) is True else one_line(yes_or_no(value))


class ShownTable:
    """A table's rounded cells, which Rich and pandas lay out. Numbers are aligned on the right."""

    def __init__(self, table: pd.DataFrame, digits: int | Mapping[str, int]) -> None:
        places = digits if isinstance(digits, Mapping) else dict.fromkeys(map(str, table), digits)
        columns = [
            [cell_text(value, places.get(str(header), DEFAULT_DIGITS)) for value in values]
            for header, values in table.items()
        ]
        self._cells = pd.DataFrame(zip(*columns, strict=True), columns=[*map(one_line, table)])
        self._numeric = [any(map(is_number, values)) for _, values in table.items()]

    def text(self, *, break_headers: bool = False, **look: Any) -> str:
        """Plain text. `look` goes to Rich's `Table`."""
        space = "\n" if break_headers else " "
        headers = (
            Column(Text(header.replace(" ", space)), justify="right" if numeric else "left")
            for header, numeric in zip(self._cells.columns, self._numeric, strict=True)
        )
        table = Table(*headers, pad_edge=False, **look)
        for row in self._cells.itertuples(index=False):
            table.add_row(*map(Text, row))
        lines = Console(width=_UNWRAPPED).render_lines(table, pad=False)
        return "\n".join("".join(part.text for part in line).rstrip() for line in lines)

    def html(self, name: str) -> str:
        right = [("text-align", "right"), ("white-space", "nowrap")]
        rules: list[Any] = [{"selector": "th, td", "props": [("text-align", "left")]}]
        for index in np.flatnonzero(self._numeric):
            rules += [
                {"selector": f"th.col{index}", "props": right[:1]},
                {"selector": f"td.col{index}", "props": right},
            ]
        styler = self._styler("html").set_table_styles(rules)
        table = styler.to_html(table_uuid=name)
        return f'<div class="scroller" style="overflow-x: auto" tabindex="0">{table}</div>'

    def latex(self) -> str:
        """A `tabular`, which needs the package booktabs."""
        columns = "".join("r" if numeric else "l" for numeric in self._numeric)
        tabular = self._styler("latex").to_latex(column_format=columns, hrules=True)
        return tabular.translate(_LATEX_SYMBOLS)

    def _styler(self, escape: Any) -> "Styler":
        from pandas.io.formats.style import Styler  # slow to import, and no command needs it

        typeset = self._cells.replace(r"^-(?=[\d,.]+$)", "−", regex=True)
        # An interval in brackets stays on one line.
        typeset = typeset.replace(r"(\(\S+) to (\S+\))", "\\1\u00a0to\u00a0\\2", regex=True)
        styler = Styler(typeset, cell_ids=False, escape=escape)
        return styler.hide().format_index(escape=escape, axis="columns")
