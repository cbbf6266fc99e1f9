"""What becomes of a saving as the artefacts are switched off."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import change_spread, paired_change, repeat_means
from joulie_repro.report.published import EXPERIMENTS, PUBLISHED_SEEDS, published_runs
from joulie_repro.report.statistics import shapley_values
from joulie_repro.settings import Seeds, load_scenario, parse_seeds

NAMED = ("idle_discount", "stale_load", "phantom_load_per_pod")
REST = "the rest"
FACTORS = (*NAMED, REST)
VIEWS: dict[str, dict[str, Any]] = {
    "as replicated": {},
    "without the artefacts": {"as_run": {}},
    "as documented": {"model": "documented"},
}


class Ablation:
    """Baselines A and B of one experiment, under any subset of its artefacts."""

    def __init__(self, experiment: str, seeds: Seeds, repeats: int) -> None:
        self.experiment = experiment
        self._seeds, self._repeats = parse_seeds(seeds), repeats
        self._artefacts = load_scenario(experiment).as_run.model_dump(exclude_defaults=True)
        self._runs: dict[tuple[str, ...], pd.DataFrame] = {}

    def runs(self, keys: Iterable[str]) -> pd.DataFrame:
        """The runs with only these keys of `[as_run]`."""
        kept = tuple(key for key in self._artefacts if key in set(keys))
        if kept not in self._runs:
            self._runs[kept] = simulate(
                self.experiment,
                seeds=self._seeds,
                repeats=self._repeats,
                baselines="A,B",
                settings={"as_run": {key: self._artefacts[key] for key in kept}},
            )
        return self._runs[kept]

    def without(self, *keys: str) -> pd.DataFrame:
        return self.runs([key for key in self._artefacts if key not in keys])

    def saving_pct(self, factors: frozenset[str]) -> float:
        keys = [key for key in self._artefacts if (key if key in NAMED else REST) in factors]
        return -paired_change(self.runs(keys), "B", window="own").value

    def waterfall(self) -> "pd.Series[float]":
        """The replicated saving, each factor's Shapley share of it, and what remains, in points."""
        return pd.Series(
            {
                "replicated": self.saving_pct(frozenset(FACTORS)),
                **shapley_values(FACTORS, self.saving_pct),
                "remains": self.saving_pct(frozenset()),
            },
            name=self.experiment,
        )

    def one_by_one(self) -> pd.DataFrame:
        """The plain effect of switching off each main artefact, and several together."""
        choices = [[key] for key in (*NAMED, "api_calls_per_s") if key in self._artefacts]
        if set(NAMED[:2]) <= set(self._artefacts):
            choices.append(list(NAMED[:2]))
        runs = {"nothing": self.without()}
        runs |= {" and ".join(keys): self.without(*keys) for keys in choices}
        runs["every artefact"] = self.runs([])
        return pd.DataFrame(
            {"Experiment": self.experiment, "Switched off": label} | _summarise(table)
            for label, table in runs.items()
        )


def four_views(repeats: int) -> pd.DataFrame:
    """The saving of B and C on the published seeds: as published, and in each of `VIEWS`."""
    rows = []
    for experiment in EXPERIMENTS:
        runs = {"as published": published_runs(experiment)}
        for view, settings in VIEWS.items():
            runs[view] = simulate(
                experiment, seeds=PUBLISHED_SEEDS, repeats=repeats, settings=settings
            )
        for view, table in runs.items():
            rows += [
                (experiment, view, name, *-paired_change(table, name, window="own"))
                for name in "BC"
            ]
    return pd.DataFrame(
        rows, columns=["experiment", "view", "baseline", "saved_pct", "low", "high"]
    )


def energy_split(runs: pd.DataFrame) -> pd.DataFrame:
    """By experiment and baseline: where the energy went, and how full the cluster was."""
    means = runs.groupby(["scenario", "baseline"], sort=False).mean(numeric_only=True)
    columns = {
        "Idle (kWh)": means["idle_kwh"],
        "Work (kWh)": means["work_kwh"],
        "Artefact (kWh)": means["artefact_kwh"],
        "Total (kWh)": means["energy_kwh"],
        "Cores in use (%)": 100 * means["core_utilisation"],
        "GPUs in use (%)": 100 * means["gpu_utilisation"],
    }
    return pd.DataFrame(columns).rename_axis(["Experiment", "Baseline"]).reset_index()


def binding_caps(scenarios: Iterable[str], seeds: Seeds) -> pd.DataFrame:
    """The percentage of busy GPU time in which baseline B slows the job, under each model."""
    sweep = {"model": ["as-run", "power-limit", "documented"]}
    runs = pd.concat(simulate(name, seeds=seeds, baselines="B", sweep=sweep) for name in scenarios)
    share = runs.pivot_table(
        index="scenario", columns="model", values="gpu_slowed_share", sort=False
    )
    return 100 * share.rename_axis(index="Scenario", columns=None)


def _summarise(runs: pd.DataFrame) -> dict[str, float]:
    return {
        "A (kWh)": repeat_means(runs, window="own")["A"].mean(),
        "B against A (%)": paired_change(runs, "B", window="own").value,
        "Spread (points)": change_spread(runs, "B", window="own"),
    }
