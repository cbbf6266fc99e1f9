"""The answer of `what_if` in plain sentences, which the screen and the page both show."""

from typing import Any

import pandas as pd

from joulie_repro.advice import answer, commands
from joulie_repro.advice.answer import WhatIf, option_of
from joulie_repro.advice.checks import duration
from joulie_repro.advice.options import PARTITION, SLEEP
from joulie_repro.fitting import USUAL_CAP
from joulie_repro.report.wording import listing, number, seeds_text
from joulie_repro.workload.assume import describe_assumptions

_IN_DOUBT = (answer.MAY_BE_SLOW, answer.MAY_NOT_SAVE, answer.TOO_EMPTY)


def subject(result: WhatIf) -> str:
    """What was replayed."""
    cluster, today = result.scenario, result.uncapped
    jobs = "generated jobs" if result.question.is_generated else "jobs"
    return (
        f"Scenario {cluster.name}: {cluster.node_count:,} nodes, {cluster.core_count:,} cores and "
        f"{cluster.gpu_count:,} GPUs, with {today['jobs']:,.0f} {jobs}. Figures are for "
        f"{seeds_text(result.seeds)}, over a common window of "
        f"{duration(today['window_s'] * cluster.time_scale)}."
    )


def headline(result: WhatIf) -> str:
    """The decision, in one sentence."""
    row = result.leading
    if row["pays"]:
        return f"Recommendation: {commands.instruction(option_of(row), result.scenario)}."
    if row["verdict"] in _IN_DOUBT:
        return "This log cannot tell whether a change pays."
    return f"No change pays within a slowdown limit of {result.slowdown_limit_pct:g}%."


def reasons(result: WhatIf) -> list[str]:
    """The paragraphs that follow the headline."""
    row = result.leading
    if row["verdict"] == answer.TOO_EMPTY:
        return [_about_sleep(result)]
    if row["verdict"] == answer.NO_SAVING:
        return [f"Nothing that was tried saves {answer.LEAST_SAVING_PCT}% of the energy."]
    nearest = f"The nearest is to {commands.instruction(option_of(row), result.scenario)}."
    parts = [
        ["" if row["pays"] else nearest, _saving(row), _cost(result, row), _doubt(row)],
        [_what_matters_most(result, row)],
        [_about_sleep(result)],
    ]
    return [text for sentences in parts if (text := " ".join(filter(None, sentences)))]


def lines_that_apply(result: WhatIf) -> list[str]:
    best = result.best
    return [] if best is None else commands.lines_that_apply(option_of(best), result.scenario)


def assumptions(result: WhatIf) -> list[str]:
    """Every input that the log did not give, with its value."""
    question, cluster = result.question, result.scenario
    lines = (
        [] if question.is_generated else describe_assumptions(question.known, cluster.assumptions)
    )
    for name in sorted({group.cpu for group in cluster.nodes}):
        cpu = cluster.cpus[name]
        source = "fitted to the meter" if question.calibration else cpu.source
        lines.append(f"cpus.{name}: {cpu.idle_w:.0f} W idle, {cpu.peak_w:.0f} W busy ({source})")
    for name in sorted({group.gpu for group in cluster.nodes if group.gpu}):
        gpu = cluster.gpus[name]
        lowest = f"{gpu.lowest_cap_w:.0f}{' (assumed)' if gpu.min_cap_w is None else ''}"
        lines.append(
            f"gpus.{name}: {gpu.idle_w:.0f} W idle, caps from {lowest} to {gpu.peak_w:.0f} W "
            f"({gpu.source})"
        )
    for table in ("sleep", "site", "sharing"):
        keys = getattr(cluster, table).model_dump(exclude_defaults=table == "sharing")
        if values := [f"{table}.{key} = {_value(value)}" for key, value in keys.items()]:
            lines.append(", ".join(values))
    queue = cluster.queue or ("skip" if question.is_generated else "backfill")
    return [*lines, f"model = {cluster.model}, queue = {queue}, and a year is like these jobs"]


def _value(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else "unset" if value is None else str(value)


def _saving(row: "pd.Series[Any]") -> str:
    amounts = [f"{number(row['saved_mwh_a_year'])} MWh"]
    if pd.notna(cost := row["saved_cost_a_year"]):
        amounts.append(f"{number(cost, 0)} in your currency")
    if pd.notna(co2 := row["saved_co2_t_a_year"]):
        amounts.append(f"{number(co2)} t of CO2")
    alone = (
        " Part of that comes after the last job, while a slower option keeps the window open. "
        f"Without that part, it saves {number(row['saved_alone_pct'])}%."
    )
    return (
        f"It saves {number(row['saved_pct'])}% of the energy, with a range of "
        f"{number(row['saved_low'])} to {number(row['saved_high'])}%. "
        f"In a year that is {listing(amounts)}."
    ) + (alone if row["saved_pct"] - row["saved_alone_pct"] > 1 else "")


def _cost(result: WhatIf, row: "pd.Series[Any]") -> str:
    change, high = (number(row[k], signed=True) for k in ("slowdown_change_pct", "slowdown_high"))
    margin = "" if high == change else f". The limit applies to a cautious estimate, {high}%"
    text = (
        f"The mean bounded slowdown changes by {change}%{margin}. "
        f"The limit is {result.slowdown_limit_pct:g}%."
    )
    if row["eco_nodes"] and row["kind"] != PARTITION and result.question.jobs["performance"].any():
        key = "performance_mean_bounded_slowdown"
        theirs = number(100 * (row[key] / result.uncapped[key] - 1), signed=True)
        text += f" Performance jobs are capped too, and their slowdown changes by {theirs}%."
    if row["sleep"] and result.sleeping["slowdown_change_pct"] < -1:
        text += (
            " Sleep also packs jobs onto few nodes, which shortens waits here. Expect no such gain "
            "if your scheduler packs them already."
        )
    if row["gpu_cap"] < USUAL_CAP:
        text += f" Caps under {USUAL_CAP:.0%} are hard to predict, so try this on one node first."
    return text


def _doubt(row: "pd.Series[Any]") -> str:
    doubts = {
        answer.MAY_BE_SLOW: "A longer log or more seeds would settle it, or try a gentler change.",
        answer.MAY_NOT_SAVE: "The range includes a loss, so measure before you act.",
        answer.NO_ROOM: "Some performance jobs do not fit the uncapped nodes; cap fewer nodes.",
    }
    return doubts.get(row["verdict"], "")


def _what_matters_most(result: WhatIf, row: "pd.Series[Any]") -> str:
    unknowns = result.unknowns[result.unknowns["row"] == row.name]
    if unknowns.empty:
        return ""
    top = unknowns.iloc[0]
    return (
        f"The input that matters most is {top['name']} ({top['range']}). By itself it moves the "
        f"saving from {number(top['low'])} to {number(top['high'])}%. {top['how_to_measure']}"
    )


def _about_sleep(result: WhatIf) -> str:
    """Sleep often saves most, so say why it is not recommended."""
    row, leading = result.sleeping, result.leading
    if row["verdict"] == answer.TOO_EMPTY:
        return (
            "This log cannot tell what sleep would save, because it leaves much of the described "
            "cluster nearly empty. Give every job of the period, or describe only the nodes that "
            "these jobs ran on."
        )
    is_slow = row["verdict"] in (answer.MAY_BE_SLOW, answer.TOO_SLOW)
    if is_slow and (leading["kind"] == SLEEP or row["saved_pct"] > leading["saved_pct"]):
        return (
            f"Sleep would save {number(row['saved_pct'])}%, but some jobs then wait for a node to "
            "wake. If the waits in the table are acceptable, raise the slowdown limit. "
            "Otherwise try keeping more nodes awake, with sleep.spare_nodes."
        )
    return ""
