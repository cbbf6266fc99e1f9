"""The answer of `what_if`, as prose and as tables."""

from typing import Any

import pandas as pd

from joulie_repro.report.effects import change_of
from joulie_repro.report.page import literal
from joulie_repro.report.what_if import WhatIf, best_setting
from joulie_repro.report.wording import energy_effect_with_interval, listing, number
from joulie_repro.workload.assume import describe_assumptions


def inputs(result: WhatIf) -> str:
    """What was read, and what had to be assumed."""
    cluster, uncapped = result.scenario, result.uncapped
    assumed = describe_assumptions(result.log.table, cluster.assume)
    lines = [
        f"Scenario {cluster.name}: {cluster.node_count:,} nodes, {cluster.core_count:,} cores and "
        f"{cluster.gpu_count:,} GPUs",
        *result.log.summary().splitlines(),
        *(f"assumed: {line}" for line in assumed),
        f"Without caps the jobs use {uncapped['energy_kwh']:,.0f} kWh, of which "
        f"{uncapped['idle_kwh']:,.0f} kWh is idle power",
    ]
    return "This rests on:\n\n" + "\n".join(f"- {literal(line)}" for line in lines)


def answer(result: WhatIf) -> str:
    alternative = (
        f"Letting idle nodes sleep instead (baseline D, with no cap) {_effects(result.sleeping)}."
    )
    return "\n\n".join([_recommendation(result), _robustness(result), alternative])


def front_table(result: WhatIf) -> pd.DataFrame:
    """Every setting, the greatest saving first."""
    columns = {
        "cpu_cap": "CPU cap",
        "gpu_cap": "GPU cap",
        "eco_nodes": "Eco nodes",
        "saved_pct": "Energy saved (%)",
        "least_saved_pct": "95% low",
        "slowdown_change_pct": "Slowdown (%)",
        "p95_wait_s": "95th pct. wait (s)",
        "on_front": "On the front",
        "pays": "Pays",
    }
    table = result.settings.sort_values("saved_pct", ascending=False, kind="stable")
    table["least_saved_pct"] = -table["window_energy_change_high"]
    return table[list(columns)].rename(columns=columns)


def utilisation_table(result: WhatIf) -> pd.DataFrame:
    rows = []
    for level, judged in result.by_utilisation.groupby("utilisation"):
        best = best_setting(judged)
        rows.append(
            {
                "Utilisation": level,
                "The answer holds": result.holds_at()[level],
                "Best setting there": "none pays" if best is None else _describe(best),
                "Energy saved (%)": None if best is None else best["saved_pct"],
            }
        )
    return pd.DataFrame(rows)


def _recommendation(result: WhatIf) -> str:
    best, limit = result.best, f"a slowdown limit of {result.slowdown_limit_pct:g}%"
    if best is None:
        most = result.settings.iloc[int(result.settings["saved_pct"].argmax())]
        return (
            f"**No cap pays** within {limit}, among the {len(result.settings)} settings tried. "
            f"The one that uses least energy, {_describe(most)}, {_effects(most)}."
        )
    text = f"**The best setting** within {limit} is {_describe(best)}. It {_effects(best)}."
    saved_kwh = best["window_energy_kwh"] * best["saved_pct"] / (100 - best["saved_pct"])
    amounts = [f"{saved_kwh:,.1f} kWh"]
    for column, unit in (("cost", "in your currency"), ("co2_kg", "kg of CO2")):
        if column in best:
            amounts.append(f"{saved_kwh * best[column] / best['energy_kwh']:,.2f} {unit}")
    text += f" Over these jobs, that is {listing(amounts)}."
    if best["demoted_jobs"]:
        text += (
            f" On average {best['demoted_jobs']:,.0f} jobs that were assumed to be performance jobs"
            " were too wide for the partition, and ran as ordinary jobs."
        )
    return text


def _robustness(result: WhatIf) -> str:
    holds = result.holds_at()
    levels = f"from {holds.index.min():.1f} to {holds.index.max():.1f}"
    if holds.all():
        return f"This answer **holds** at every utilisation {levels}."
    otherwise = "some cap pays" if result.best is None else "this setting does not pay"
    return (
        f"This answer **depends on the utilisation**. Of the levels {levels}, {otherwise} at "
        f"{listing(holds.index[~holds])}. Measure yours before you act."
    )


def _effects(row: "pd.Series[Any]") -> str:
    return (
        f"{energy_effect_with_interval(change_of(row, 'window_energy'))}, and changes the mean "
        f"bounded slowdown by {number(row['slowdown_change_pct'], signed=True)}%"
    )


def _describe(setting: "pd.Series[Any]") -> str:
    caps = [
        f"a {part} cap of {setting[key]:.0%}"
        for part, key in (("CPU", "cpu_cap"), ("GPU", "gpu_cap"))
        if setting[key] < 1
    ]
    return f"{listing(caps)} on {setting['eco_nodes']:,} of the nodes"
