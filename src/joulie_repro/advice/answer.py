"""What should this cluster's operator change? Each option is replayed, and then judged."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.advice.checks import Check, check_replay, is_nearly_empty
from joulie_repro.advice.meter import MeterSource
from joulie_repro.advice.options import KINDS, SLEEP, SLEEP_ALONE, Option, options_to_try
from joulie_repro.advice.question import TODAY, Question
from joulie_repro.advice.replays import Replays
from joulie_repro.advice.unknowns import Sensitivity
from joulie_repro.errors import InputError
from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import compare
from joulie_repro.scenario import Scenario
from joulie_repro.settings import ScenarioSource, Seeds, Settings, parse_seeds, parse_settings
from joulie_repro.workload.logs import JobLog, LogSource

LEAST_SAVING_PCT = 0.1  # a smaller saving is not worth a recommendation
_BEARABLE_LOSS = 0.2  # what the worst case may lose, as a share of the expected saving
HOURS_A_YEAR = 365 * 24
# From the best verdict to the worst.
VERDICTS = PAYS, MAY_BE_SLOW, MAY_NOT_SAVE, TOO_EMPTY, TOO_SLOW, NO_ROOM, NO_SAVING = (
    "pays",
    "may be too slow",
    "may not save",
    "log too empty",
    "too slow",
    "jobs do not fit",
    "saves nothing",
)
_UNKNOWN_COLUMNS = ["row", "name", "low", "high", "swing", "range", "how_to_measure"]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class WhatIf:
    """The result of `what_if`. Its rows have the columns of `compare`, and those of `tried`."""

    slowdown_limit_pct: float
    """The greatest rise in mean bounded slowdown that is accepted."""
    seeds: list[int]
    """The seeds that ran."""
    checks: list[Check]
    """How the replay of today's cluster compares with the log. Each has a `text` and `is_fine`."""
    uncapped: "pd.Series[Any]"
    """The cluster as it is today, which is baseline A."""
    tried: pd.DataFrame
    """A row for everything that was replayed. `kind`, `cpu_cap`, `gpu_cap`, `eco_share`,
    `eco_nodes` and `sleep` say what it is. `saved_pct` has the range `saved_low` to `saved_high`,
    and is also given as `saved_mwh_a_year`, `saved_cost_a_year` and `saved_co2_t_a_year`.
    Rows are ranked by `saved_alone_pct`, the saving if no slower row had kept the window open.
    The change in slowdown has the range `slowdown_low` to `slowdown_high`. `verdict` says whether
    the row `pays`, or why not. A row is `on_front` if no other saves more with less slowdown."""
    unknowns: pd.DataFrame
    """For each `row` of `tried`, its saving at the `low` and `high` end of each uncertain input."""
    weekly_saved_pct: pd.DataFrame
    """The saving in each week of a long log, with a column for each row of `tried`."""
    question: Question = field(repr=False)

    @property
    def scenario(self) -> Scenario:
        """The scenario that ran, with its node groups in order of name."""
        return self.question.cluster

    @property
    def log(self) -> JobLog:
        """The jobs that ran, and an account of the file's other rows."""
        return self.question.log

    @property
    def best(self) -> "pd.Series[Any] | None":
        """The recommendation: the row that saves most among those that pay, if any does."""
        return self.leading if self.leading["pays"] else None

    @property
    def leading(self) -> "pd.Series[Any]":
        """`best`, or if nothing pays, the row that comes nearest."""
        return _ranked(self.tried).iloc[0]

    @property
    def options(self) -> pd.DataFrame:
        """The leading row of each kind of change."""
        rows = _ranked(self.tried).drop_duplicates("kind")
        return rows.sort_values("kind", key=lambda kinds: kinds.map(KINDS.index))

    @property
    def sleeping(self) -> "pd.Series[Any]":
        """The row in which idle nodes sleep and nothing is capped, which is baseline D."""
        return self.tried[self.tried["kind"] == SLEEP].iloc[0]

    @property
    def settings(self) -> pd.DataFrame:
        """The rows with caps alone."""
        return self.tried[~self.tried["sleep"]]

    def replay(self, seeds: Seeds, workers: int | None = None) -> pd.DataFrame:
        """Try `leading` on other seeds. The result is that of `compare`, with today's row first."""
        arguments = self.question.arguments([option_of(self.leading)])
        table = compare(simulate(seeds=seeds, workers=workers, **arguments))[::-1]
        return table.assign(baseline=[TODAY, self.leading["baseline"]]).reset_index(drop=True)


def what_if(
    scenario: ScenarioSource,
    jobs: LogSource | None = None,
    *,
    slowdown_limit_pct: float = 10,
    caps: Sequence[float] | None = None,
    eco_shares: Sequence[float] | None = None,
    seeds: Seeds | None = None,
    settings: Settings = None,
    meter: MeterSource | None = None,
    workers: int | None = None,
) -> WhatIf:
    """Replay jobs under GPU caps, lower CPU clocks and sleep, and recommend one change.

    A change pays if it saves at least 0.1% of the energy over the common window, its worst case
    loses at most a fifth of that saving, and the mean bounded slowdown rises by at most
    `slowdown_limit_pct`, with a margin for chance.

    - `jobs`: a job file or a job table. Without it, each seed generates the scenario's jobs.
    - `caps`: shares of the full clock and of the peak watts. Unset, they are those of 0.6, 0.7, 0.8
      and 0.9 that could keep the limit.
    - `eco_shares`: shares of each group's nodes to cap. Unset, every node is capped. Where jobs
      are marked as performance jobs, the shares are those of Joulie's partition: 0.5 and 0.75.
    - `seeds`: unset, they are 1 to 30, or fewer for a large log. A log of under three weeks always
      gets at least three.
    - `meter`: readings to fit the watts to first, as for `calibrate`.
    - `settings` and `workers`: as for `simulate`.
    """
    if not isinstance(slowdown_limit_pct, int | float) or not slowdown_limit_pct >= 0:
        raise InputError(
            f"the slowdown limit is {slowdown_limit_pct!r}; give a percentage, like 10"
        )
    if meter is not None and jobs is None:
        raise InputError("a meter's readings need the jobs that ran meanwhile; give their log too")
    for key in parse_settings(settings):
        if key.startswith(("policy.", "as_run.")) or (
            key.startswith("workload.") and jobs is not None
        ):
            warnings.warn(f"{key} has no effect on this what-if", stacklevel=2)
    chosen = None if seeds is None else parse_seeds(seeds)
    question = Question.read(scenario, jobs, meter, settings, chosen[0] if chosen else 1)
    shares = (
        None if given is None else np.ravel(np.asarray(given)).tolist()
        for given in (caps, eco_shares)
    )
    options = options_to_try(question.cluster, question.jobs, slowdown_limit_pct, *shares)
    replays = Replays.run(question, options, slowdown_limit_pct, chosen, workers)
    return _judge(replays, slowdown_limit_pct)


def option_of(row: "pd.Series[Any]") -> Option:
    return Option(*(row[each.name] for each in fields(Option)))


def _judge(replays: Replays, limit_pct: float) -> WhatIf:
    question, cluster = replays.question, replays.question.cluster
    changes: dict[str, Any] = {
        row["baseline"]: row for row in compare(replays.runs).to_dict("records")
    }
    today, is_empty = changes[TODAY], is_nearly_empty(replays)
    names = [option.name for option in replays.options]
    rows, unknowns = [], []
    for number, (name, option) in enumerate(zip(names, replays.options, strict=True)):
        sensitivity = Sensitivity(replays, option, changes[name], today)
        unknowns += [unknown | {"row": number} for unknown in sensitivity.one_at_a_time()]
        row = changes[name] | asdict(option) | {"baseline": option.baseline}
        row["eco_nodes"] = int(option.is_capped(cluster).sum())
        row["saved_pct"] = np.nan_to_num(0 - row["energy_change_pct"])
        row["saved_alone_pct"] = sensitivity.saved_pct(tail=-1)
        row["saved_low"], row["saved_high"] = sensitivity.range()
        _, row["slowdown_low"], row["slowdown_high"] = replays.slowdown_change(name)
        if option.sleep and option.has_caps:
            # Sleep packs jobs, which can shorten waits. That must not hide what the caps cost.
            on_top = replays.slowdown_change(name, against=SLEEP_ALONE.name)
            row["slowdown_high"] = max(row["slowdown_high"], on_top.high)
        row["verdict"] = _verdict(row, limit_pct, is_empty)
        rows.append(row | _yearly(today["avg_power_w"] - row["avg_power_w"], cluster))
    tried = _with_front(pd.DataFrame(rows))
    weeks = replays.weekly_energy
    return WhatIf(
        slowdown_limit_pct=limit_pct,
        seeds=replays.seeds,
        checks=check_replay(replays),
        uncapped=pd.Series(today),
        tried=tried.assign(pays=tried["verdict"] == PAYS),
        unknowns=pd.DataFrame(unknowns, columns=_UNKNOWN_COLUMNS),
        weekly_saved_pct=(100 - 100 * weeks[names].div(weeks[TODAY], axis=0)).set_axis(
            tried.index, axis=1
        ),
        question=question,
    )


def _verdict(row: dict[Any, Any], limit_pct: float, is_empty: bool) -> str:
    faults = {
        TOO_EMPTY: is_empty and row["sleep"],
        # Sleep must also save while there are jobs, and not only once they have all ended.
        NO_SAVING: min(row["saved_pct"], row["saved_alone_pct"]) < LEAST_SAVING_PCT,
        NO_ROOM: row["demoted_jobs"] > 0,
        TOO_SLOW: row["slowdown_low"] > limit_pct + _ROUNDING,
        MAY_BE_SLOW: row["slowdown_high"] > limit_pct + _ROUNDING,
        MAY_NOT_SAVE: -row["saved_low"] > _BEARABLE_LOSS * row["saved_pct"],
    }
    return next((verdict for verdict, applies in faults.items() if applies), PAYS)


def _yearly(saved_w: float, cluster: Scenario) -> dict[str, float]:
    """Money and CO2 are the whole facility's, and are NaN if the scenario has no rate for them."""
    mwh, site = saved_w * HOURS_A_YEAR / 1e6, cluster.site
    price, co2 = np.array([site.price_per_kwh, site.co2_kg_per_kwh], dtype=float) * site.pue
    return {
        "saved_mwh_a_year": mwh,
        "saved_cost_a_year": 1000 * mwh * price,
        "saved_co2_t_a_year": mwh * co2,
    }


def _ranked(tried: pd.DataFrame) -> pd.DataFrame:
    """By verdict. Then the greatest saving is first, or where it may be too slow, the gentlest.

    Each measure in a row must earn its place, by a saving that would be worth a recommendation.
    """
    measures = (tried[["cpu_cap", "gpu_cap"]] < 1).sum(axis=1) + tried["sleep"]
    is_slow = tried["verdict"].isin([MAY_BE_SLOW, TOO_SLOW])
    merit = tried["saved_alone_pct"] - LEAST_SAVING_PCT * measures
    merit = merit.mask(is_slow, -tried["slowdown_change_pct"]).round(6)
    return tried.iloc[np.lexsort([-merit, tried["verdict"].map(VERDICTS.index)])]


def _with_front(table: pd.DataFrame) -> pd.DataFrame:
    """Mark the rows that save more than every one with less slowdown, today's included."""
    ordered = table.sort_values(["slowdown_change_pct", "saved_pct"], ascending=[True, False])
    best_before = np.maximum(0, ordered["saved_pct"].cummax().shift(fill_value=0))
    return table.assign(on_front=ordered["saved_pct"] > best_before)
