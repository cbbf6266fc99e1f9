"""Should this cluster be capped? A sweep of the caps, the eco share and the utilisation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.experiment.api import job_table, simulate
from joulie_repro.experiment.plan import make_case
from joulie_repro.experiment.request import scenario_for
from joulie_repro.report.effects import compare
from joulie_repro.scenario import Scenario
from joulie_repro.settings import ScenarioSource, Seeds, Settings, load_scenario, parse_seeds
from joulie_repro.workload.logs import JobLog, LogSource, read_jobs

CAPS = (0.6, 0.7, 0.8, 0.9)
ECO_SHARES = (0.25, 0.5, 0.75)
UTILISATIONS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
SETTING = ["cpu_cap", "gpu_cap", "eco_share"]
LEAST_SAVING_PCT = 0.1  # a smaller saving is not worth a recommendation


@dataclass(frozen=True)
class WhatIf:
    """The result of `what_if`. Its tables have the columns of `compare`, and a few more."""

    scenario: Scenario
    """The scenario that ran."""
    log: JobLog
    """The jobs that ran, and an account of the file's other rows."""
    slowdown_limit_pct: float
    """The greatest rise in mean bounded slowdown that is accepted."""
    uncapped: "pd.Series[Any]"
    """Baseline A."""
    sleeping: "pd.Series[Any]"
    """Baseline D, the alternative to capping."""
    settings: pd.DataFrame
    """Baseline B at each setting, with `saved_pct`, `pays` and `on_front`."""
    by_utilisation: pd.DataFrame
    """The same, with every job's utilisation replaced by each `utilisation`."""

    @property
    def best(self) -> "pd.Series[Any] | None":
        """The setting that saves most within the limit, if any pays."""
        return best_setting(self.settings)

    def holds_at(self) -> "pd.Series[bool]":
        """By utilisation: whether the best setting still pays, or whether still none does."""
        table, best = self.by_utilisation, self.best
        if best is None:
            return ~table.groupby("utilisation")["pays"].any()
        return table[(table[SETTING] == best[SETTING]).all(axis=1)].set_index("utilisation")["pays"]


def what_if(
    scenario: ScenarioSource,
    jobs: LogSource | None = None,
    *,
    slowdown_limit_pct: float = 10,
    caps: Sequence[float] = CAPS,
    eco_shares: Sequence[float] = ECO_SHARES,
    seeds: Seeds = "1-3",
    settings: Settings = None,
) -> WhatIf:
    """Replay jobs under `power-limit` at each cap and eco share, and find the best setting.

    Each cap is tried on the CPUs, on the GPUs and on both. A setting pays if it saves at least 0.1%
    of the energy over the common window, its 95% interval excludes zero, and the mean bounded
    slowdown rises by at most `slowdown_limit_pct`. Without `jobs`, the scenario's generated jobs
    of the first seed are replayed.
    """
    if not isinstance(slowdown_limit_pct, int | float) or not slowdown_limit_pct >= 0:
        raise InputError(
            f"the slowdown limit is {slowdown_limit_pct!r}; give a percentage, like 10"
        )
    cluster = scenario_for(scenario, "power-limit", settings, replays_a_file=jobs is not None)
    seeds = parse_seeds(seeds)
    log = read_jobs(job_table(cluster, seed=seeds[0]) if jobs is None else jobs)
    points = _policies(cluster, caps, eco_shares)

    def run(table: pd.DataFrame, baselines: str, sweep: list[dict[str, float]]) -> pd.DataFrame:
        kept = {"time_scale": cluster.time_scale}
        runs = simulate(
            cluster, jobs=table, seeds=seeds, baselines=baselines, settings=kept, sweep=sweep
        )
        return compare(runs)

    references = run(log.table, "A,D", [])
    assumed = [
        point | {"assume.cpu_util": level, "assume.gpu_util": level}
        for level, point in product(UTILISATIONS, points)
    ]
    by_utilisation = run(
        log.table.drop(columns=["cpu_util", "gpu_util"], errors="ignore"), "A,B", assumed
    )
    return WhatIf(
        scenario=cluster,
        log=log,
        slowdown_limit_pct=slowdown_limit_pct,
        uncapped=references.iloc[0],
        sleeping=references.iloc[1],
        settings=_with_front(_judge(run(log.table, "A,B", points), cluster, slowdown_limit_pct)),
        by_utilisation=_judge(by_utilisation, cluster, slowdown_limit_pct),
    )


def best_setting(judged: pd.DataFrame) -> "pd.Series[Any] | None":
    paying = judged[judged["pays"]]
    return None if paying.empty else paying.iloc[int(paying["saved_pct"].argmax())]


def _policies(
    cluster: Scenario, caps: Sequence[float], eco_shares: Sequence[float]
) -> list[dict[str, float]]:
    for name, shares in (("caps", caps), ("eco shares", eco_shares)):
        if not len(shares) or not all(isinstance(x, int | float) and 0 < x <= 1 for x in shares):
            raise InputError(f"the {name} are {list(shares)}; give shares up to 1, like 0.6,0.8")
    pairs = [(cap, 1.0) for cap in caps]
    if cluster.gpu_count:
        pairs += [(1.0, cap) for cap in caps] + [(cap, cap) for cap in caps]
    return [
        {"policy.cpu_eco_cap": cpu, "policy.gpu_eco_cap": gpu, "policy.static_fraction": 1 - share}
        for (cpu, gpu), share in dict.fromkeys(product(pairs, eco_shares))
    ]


def _judge(changes: pd.DataFrame, cluster: Scenario, slowdown_limit_pct: float) -> pd.DataFrame:
    names = {
        "policy.cpu_eco_cap": "cpu_cap",
        "policy.gpu_eco_cap": "gpu_cap",
        "assume.cpu_util": "utilisation",
    }
    table = changes[changes["baseline"] == "B"].rename(columns=names).reset_index(drop=True)
    fraction = table["policy.static_fraction"]
    eco_nodes = {share: _eco_nodes(cluster, share) for share in fraction.unique()}
    saved_pct = -table["window_energy_change_pct"]
    in_doubt = table["window_energy_change_high"] >= 0
    within_limit = table["slowdown_change_pct"] <= slowdown_limit_pct
    return table.assign(
        eco_share=(1 - fraction).round(9),
        eco_nodes=fraction.map(eco_nodes),
        saved_pct=saved_pct,
        pays=(saved_pct >= LEAST_SAVING_PCT) & ~in_doubt & within_limit,
    )


def _eco_nodes(cluster: Scenario, static_fraction: float) -> int:
    case = make_case(load_scenario(cluster, {"policy.static_fraction": static_fraction}), "B")
    return cluster.node_count - case.performance_nodes[0]


def _with_front(table: pd.DataFrame) -> pd.DataFrame:
    """Mark the settings that save more than every one with less slowdown, A included."""
    ordered = table.sort_values(["slowdown_change_pct", "saved_pct"], ascending=[True, False])
    best_before = np.maximum(0, ordered["saved_pct"].cummax().shift(fill_value=0))
    return table.assign(on_front=ordered["saved_pct"] > best_before)
