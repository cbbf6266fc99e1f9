"""Which results of a rebuilt book differ from the published book's.

A committed notebook stores each table as the text that it shows, so tables are compared as shown.
"""

import html
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import Any

import pandas as pd
from docutils.nodes import make_id

from joulie_repro.report.cells import ShownTable
from joulie_repro.report.page import literal

VERDICT = "Verdict"
_ABSENT = "(absent)"
_COLUMNS = ["Row", "Column", "Published", "This build"]
_MOST_SHOWN = 40  # changes to one table, or to one page's prose
_MARKUP = re.compile(r"\{\w+\}(?=`)| <[^`>]*>(?=`)|\]\([^)]*\)|[`*$\[\\]")

Rows = list[dict[str, str]]


@dataclass(frozen=True)
class Rerun:
    """One notebook's outputs, as published and as rebuilt with the `given` parameters."""

    url: str
    name: str
    defaults: Mapping[str, object]
    given: Mapping[str, object]
    published: list[Any]
    rebuilt: list[Any]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell of every table, in both books."""
        old, new = _tables(self.published), _tables(self.rebuilt)
        rows = [
            (table, *cell)
            for table in new | old
            for cell in _paired_cells(old.get(table, []), new.get(table, []))
        ]
        return pd.DataFrame(rows, columns=["Table", *_COLUMNS])

    @cached_property
    def moved(self) -> pd.DataFrame:
        return self.cells[self.cells["Published"] != self.cells["This build"]]

    @cached_property
    def reworded(self) -> pd.DataFrame:
        """The computed sentences that differ, side by side."""
        old, new = _sentences(self.published), _sentences(self.rebuilt)
        pairs = [
            pair
            for change, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            if change != "equal"
            for pair in zip_longest(old[slice(*ends[:2])], new[slice(*ends[2:])], fillvalue=_ABSENT)
        ]
        return pd.DataFrame(pairs, columns=_COLUMNS[2:])

    def link(self, table: str) -> str:
        """To a table of this build, or to its page if only the published book has it."""
        anchor = make_id(f"{self.name}-table-{table}") if table in _tables(self.rebuilt) else ""
        return f'<a href="{self.url}#{anchor}">{html.escape(f"{self.name}: {table}")}</a>'


def describe(reruns: list[Rerun]) -> str:
    """The comparison, as Markdown."""
    moved = [rerun for rerun in reruns if len(rerun.moved) or len(rerun.reworded)]
    given = _parameters([(rerun.name, rerun.given) for rerun in reruns])
    parts = ["\n## What this build was given", given or "It was given no parameters."]
    parts += ["## Verdicts", *_verdicts(reruns)]
    total = sum(len(rerun.cells) for rerun in reruns)
    count = sum(len(rerun.moved) for rerun in reruns)
    parts += ["## Results that moved", f"Of {total:,} table cells, {count:,} moved."]
    for rerun in moved:
        parts.append(f"### {literal(rerun.name)}")
        if len(rerun.reworded):
            summary = f'<a href="{rerun.url}">The prose</a>, {len(rerun.reworded):,} sentences'
            parts.append(_folded(summary, rerun.reworded, f"prose-{rerun.name}"))
        for table, cells in rerun.moved.groupby("Table", sort=False):
            size = (rerun.cells["Table"] == table).sum()
            summary = f"{rerun.link(str(table))}, {len(cells):,} of {size:,} cells"
            parts.append(_folded(summary, cells[_COLUMNS], f"cells-{rerun.name}-{table}"))
    if same := [literal(rerun.name) for rerun in reruns if rerun not in moved]:
        parts.append(f"## Pages that did not change\n\n{', '.join(same)}.")
    parts += ["## Parameters that you can set", "Each is shown with its default."]
    return "\n\n".join([*parts, _parameters([(rerun.name, rerun.defaults) for rerun in reruns])])


def _parameters(settings: list[tuple[str, Mapping[str, object]]]) -> str:
    """A list of each value of a parameter, with the pages that have it."""
    pages: dict[str, list[str]] = {}
    for page, values in settings:
        for name, value in values.items():
            pages.setdefault(f"{name} = {value!r}", []).append(page)
    return "\n".join(
        f"- **{literal(setting)}** in {literal(', '.join(pages[setting]))}"
        for setting in sorted(pages)
    )


def _verdicts(reruns: list[Rerun]) -> list[str]:
    total = sum((rerun.cells["Column"] == VERDICT).sum() for rerun in reruns)
    count, parts = 0, []
    for rerun in reruns:
        changed = rerun.moved[rerun.moved["Column"] == VERDICT]
        count += len(changed)
        for table, cells in changed.groupby("Table", sort=False):
            shown = _html(cells[["Row", *_COLUMNS[2:]]], f"verdicts-{rerun.name}-{table}")
            parts.append(_raw(f"<p>{rerun.link(str(table))}</p>{shown}"))
    if not total:
        return ["These pages have no table with a verdict."]
    return [f"**{count or 'None'} of the {total} verdicts changed.**", *parts]


def _folded(summary: str, rows: pd.DataFrame, name: str) -> str:
    shown = _html(rows.head(_MOST_SHOWN), name)
    if len(rows) > _MOST_SHOWN:
        shown += f"<p>These are the first {_MOST_SHOWN}.</p>"
    return _raw(f'<details class="moved"><summary>{summary}</summary>{shown}</details>')


def _html(cells: pd.DataFrame, name: str) -> str:
    table = ShownTable(cells, 0).html(make_id(name))
    return f'<div class="result-table mathjax_ignore">{table}</div>'


def _raw(markup: str) -> str:
    return f"```{{raw}} html\n{' '.join(markup.split())}\n```"


def _texts(outputs: list[Any], kind: str) -> list[str]:
    return [output["data"][kind] for output in outputs if kind in output.get("data", {})]


def _sentences(outputs: list[Any]) -> list[str]:
    """The computed prose, without its markup."""
    plain = _MARKUP.sub("", "\n".join(_texts(outputs, "text/markdown")))
    return [words for part in re.split(r"(?<=\.) |\n", plain) if (words := part.strip())]


def _tables(outputs: list[Any]) -> dict[str, Rows]:
    """The rows of each table, from the text that `show_table` displays."""
    tables = {}
    for text in _texts(outputs, "text/plain"):
        if title := re.match(r"Table ([\w-]+): .*\n", text):
            lines = text[title.end() :].split("\n")
            # Columns are parted by two places that are blank on every line.
            places = zip_longest(*lines, fillvalue=" ")
            inked = "".join(" " if set(letters) == {" "} else "x" for letters in places)
            spans = [slice(*match.span()) for match in re.finditer(r"x+(?: x+)*", inked)]
            header, *rows = ([line[span].strip() for span in spans] for line in lines)
            tables[title[1]] = [dict(zip(header, row, strict=True)) for row in rows]
    return tables


def _paired_cells(old: Rows, new: Rows) -> list[tuple[str, str, str, str]]:
    """Rows are paired by name. Where no name is in both tables, as with new seeds, by place."""
    naming = _naming_columns(old or new)
    before, after = _by_name(old, naming), _by_name(new, naming)
    if len(old) == len(new) and not before.keys() & after.keys():
        after, naming = dict(zip(before, new, strict=True)), []
    return [
        (name[0], column, was.get(column, _ABSENT), now.get(column, _ABSENT))
        for name in before | after
        for was, now in [(before.get(name, {}), after.get(name, {}))]
        for column in was | now
        if column not in naming
    ]


def _naming_columns(rows: Rows) -> list[str]:
    """The fewest leading columns that tell the rows apart. A verdict is never one of them."""
    naming: list[str] = []
    for column in list(rows[0])[:-1] if rows else []:
        if column == VERDICT or (naming and len({_name(row, naming) for row in rows}) == len(rows)):
            break
        naming.append(column)
    return naming


def _name(row: dict[str, str], naming: list[str]) -> str:
    return ", ".join(row.get(column, _ABSENT) for column in naming)


def _by_name(rows: Rows, naming: list[str]) -> dict[tuple[str, int], dict[str, str]]:
    """Rows under their names. Rows of the same name are counted off."""
    seen: Counter[str] = Counter()
    named = {}
    for row in rows:
        name = _name(row, naming)
        seen[name] += 1
        named[name, seen[name]] = row
    return named
