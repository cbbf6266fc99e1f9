"""The answer of `what_if` as tables."""

import pandas as pd

from joulie_repro.advice.answer import TOO_EMPTY, WhatIf, option_of
from joulie_repro.advice.commands import label
from joulie_repro.advice.options import TOGETHER
from joulie_repro.report.statistics import Estimate
from joulie_repro.report.wording import with_interval

SAVED = "Energy saved (%)"
_GAINS = {
    "saved_mwh_a_year": "Energy (MWh/year)",
    "saved_cost_a_year": "Money per year",
    "saved_co2_t_a_year": "CO2 (t/year)",
}
_COSTS = {
    "slowdown_change_pct": "Slowdown (%)",
    "mean_wait_min": "Mean wait (min)",
    "p95_wait_min": "95th-pct. wait (min)",
    "capacity_lost_pct": "Capacity lost (%)",
    "peak_kw": "Peak (kW)",
}
DIGITS = dict.fromkeys([*_GAINS.values(), *_COSTS.values(), "Low (%)", "High (%)"], 1)
DIGITS["Money per year"] = 0


def gains(result: WhatIf) -> pd.DataFrame:
    """A row for each kind of change, with what it saves."""
    table = _shown(result, result.options)
    if TOGETHER not in set(table["Option"]):
        left_out = {"Option": TOGETHER, "Verdict": "not tried"}
        table = pd.concat([table, pd.DataFrame([left_out])])
    known = [title for title in _GAINS.values() if table[title].notna().any()]
    return table[["Option", "Verdict", SAVED, "Setting", *known]]


def costs(result: WhatIf) -> pd.DataFrame:
    """The same rows with what they cost the jobs, under a row for today."""
    today = _in_plain_units(result.uncapped.to_frame().T.infer_objects()).assign(Option="Today")
    return pd.concat([today, _shown(result, result.options)])[["Option", *_COSTS.values()]]


def everything(result: WhatIf) -> pd.DataFrame:
    """Everything that was tried, with the greatest saving first."""
    table = _shown(result, result.tried.sort_values("saved_pct", ascending=False, kind="stable"))
    return table[["Setting", "Verdict", SAVED, *list(_COSTS.values())[:2], "Option"]]


def unknowns(result: WhatIf) -> pd.DataFrame:
    """What each uncertain input does to the saving of the leading row."""
    titles = {
        "name": "Input",
        "low": "Low (%)",
        "high": "High (%)",
        "range": "Its range",
        "how_to_measure": "How to narrow it",
    }
    rows = result.unknowns[result.unknowns["row"] == result.leading.name]
    return rows[list(titles)].rename(columns=titles)


def _shown(result: WhatIf, rows: pd.DataFrame) -> pd.DataFrame:
    # What sleep saves on a nearly empty cluster says more about the log than about sleep.
    savings = ["saved_pct", "saved_low", "saved_high", *_GAINS]
    rows = rows.assign(**{c: rows[c].mask(rows["verdict"] == TOO_EMPTY) for c in savings})
    saved = [with_interval(Estimate(*ends)) for ends in rows[savings[:3]].to_numpy()]
    return _in_plain_units(rows).assign(
        Option=rows["kind"],
        Verdict=rows["verdict"],
        Setting=[label(option_of(row), result.scenario) for _, row in rows.iterrows()],
        **{SAVED: saved},
    )


def _in_plain_units(rows: pd.DataFrame) -> pd.DataFrame:
    minutes = rows["time_scale"] / 60
    return rows.assign(
        mean_wait_min=rows["mean_wait_s"] * minutes,
        p95_wait_min=rows["p95_wait_s"] * minutes,
        peak_kw=rows["peak_power_w"] / 1000,
    ).rename(columns=_GAINS | _COSTS)
