"""What B and C do to each hardware family of a cluster."""

import pandas as pd

from joulie_repro.experiment.api import Details, simulate_in_detail
from joulie_repro.scenario import Scenario

_MOST_SEEDS, _MOST_REPEATS = 10, 32  # every job of every run is kept


def family_effects(scenario: Scenario, seeds: list[int], repeats: int) -> pd.DataFrame:
    """By family and baseline: the energy that its nodes saved, and the slowdown of its jobs.

    Each run counts until its own last job. `spread` is the standard deviation of the saving from
    one repeat to the next.
    """
    details = simulate_in_detail(
        scenario, seeds=seeds[:_MOST_SEEDS], repeats=min(repeats, _MOST_REPEATS)
    )
    kwh = details.nodes.pivot_table("energy_kwh", ["family", "repeat"], "baseline")
    columns = {
        "saved_pct": _saved_pct(kwh.groupby("family").mean()),
        "spread": _saved_pct(kwh).groupby(["family", "baseline"]).std(),
    }
    return pd.DataFrame(columns).assign(slowdown_pct=_slowdown_pct(details)).reset_index()


def family_name(key: str) -> str:
    """Such as "H100 NVL" for `h100-nvl`."""
    return key.upper().replace("-", " ")


def _saved_pct(kwh: pd.DataFrame) -> "pd.Series[float]":
    saved_pct = 100 * (1 - kwh[["B", "C"]].div(kwh["A"], axis="index"))
    return saved_pct.melt(ignore_index=False).set_index("baseline", append=True)["value"]


def _slowdown_pct(details: Details) -> "pd.Series[float]":
    """A job's slowdown is its time from arrival to end, against that of the same job under A."""
    jobs = details.jobs.assign(response_s=details.jobs["end_s"] - details.jobs["submit_s"])
    job_keys = ["seed", "repeat", "job"]
    under_a = jobs.loc[jobs["baseline"] == "A", [*job_keys, "response_s"]]
    jobs = jobs.merge(under_a, on=job_keys, suffixes=("", "_a"))
    jobs["slowdown_pct"] = 100 * (jobs["response_s"] / jobs["response_s_a"] - 1)
    placed = details.allocations.merge(jobs, on=["baseline", *job_keys])
    return placed.groupby(["family", "baseline"])["slowdown_pct"].mean()
