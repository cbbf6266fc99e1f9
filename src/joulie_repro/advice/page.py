"""What the what-if notebook needs: its answer, and that answer's sentences as Markdown."""

import pickle
from collections.abc import Iterable
from pathlib import Path

from joulie_repro.advice import text
from joulie_repro.advice.answer import WhatIf
from joulie_repro.report.page import literal
from joulie_repro.report.wording import span


def saved_answer(path: str) -> WhatIf | None:
    """The answer that the `what-if` command has just computed, while its file still exists."""
    return pickle.loads(Path(path).read_bytes()) if path and Path(path).is_file() else None


def checks(result: WhatIf) -> str:
    items = (
        f"- {'' if check.is_fine else '**Take care.** '}{literal(check.text)}"
        for check in result.checks
    )
    return "\n".join([literal(text.subject(result)), "", *items])


def answer(result: WhatIf) -> str:
    paragraphs = [f"**{literal(text.headline(result))}**", *map(literal, text.reasons(result))]
    if lines := text.lines_that_apply(result):
        paragraphs += ["These lines apply it:", "\n".join(["```text", *lines, "```"])]
    return "\n\n".join(paragraphs)


def weeks(result: WhatIf) -> str:
    saved = result.weekly_saved_pct.loc[:, result.leading.name]  # type: ignore[index]
    if saved.empty:
        return "These jobs span under three weeks, so the range leaves out how weeks differ."
    return f"In the log's {len(saved):,} weeks, taken one by one, the saving is {span(saved)}%."


def inputs(result: WhatIf) -> str:
    return _bullets([*result.log.summary().splitlines(), *text.assumptions(result)])


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {literal(line)}" for line in lines)
