"""One experiment, run again: the results behind every table and figure of its report."""

from functools import cached_property
from typing import Any

import pandas as pd

from joulie_repro.experiment.api import simulate, simulate_in_detail
from joulie_repro.report import wording
from joulie_repro.report.effects import (
    change_spread,
    paired_change,
    repeat_band,
    repeat_means,
    seed_means,
)
from joulie_repro.report.published import (
    PUBLISHED_SEEDS,
    published_families,
    published_means,
    published_runs,
)
from joulie_repro.settings import Seeds, Settings, load_scenario, parse_seeds, parse_settings

MEASURES = {
    "wall_s": "Wall time (s)",
    "throughput_jobs_per_sim_hr": "Jobs per sim-hour",
    "energy_kwh": "Energy (kWh)",
    "avg_power_w": "Average power (W)",
}
_COMPARED = {
    "Energy": "energy_kwh",
    "Throughput": "throughput_jobs_per_sim_hr",
    "Average power": "avg_power_w",
}
_MOST_SEEDS_IN_DETAIL, _MOST_REPEATS_IN_DETAIL = 10, 32


class Replication:
    """`published` holds the report's runs that can be compared with ours, and may be empty."""

    def __init__(
        self,
        experiment: str,
        seeds: Seeds = "1-3",
        repeats: int = 32,
        model: str | None = None,
        cpu_eco_cap: float | None = None,
        gpu_eco_cap: float | None = None,
        settings: Settings = None,
    ) -> None:
        named = {
            "model": model,
            "policy.cpu_eco_cap": cpu_eco_cap,
            "policy.gpu_eco_cap": gpu_eco_cap,
        }
        changes = {key: value for key, value in named.items() if value is not None}
        self.experiment = experiment
        self.scenario = load_scenario(experiment, changes | parse_settings(settings))
        self.seeds = parse_seeds(seeds)
        self.repeats = repeats
        self.runs = simulate(self.scenario, seeds=self.seeds, repeats=repeats)
        self.by_seed = self.runs.groupby(["baseline", "seed"], as_index=False)[
            list(MEASURES)
        ].mean()

        self.has_published_settings = self.scenario == load_scenario(experiment)
        published = published_runs(experiment)
        self.published = published[published["seed"].isin(self.seeds) & self.has_published_settings]
        self.has_published_means = (
            self.has_published_settings and sorted(self.seeds) == PUBLISHED_SEEDS
        )

    def summary(self) -> str:
        """What was run, what came out, and what it can be compared with."""
        b, c = (
            wording.energy_effect(paired_change(self.runs, name, window="own").value)
            for name in "BC"
        )
        text = (
            f"On {wording.seeds_text(self.seeds)}, under the `{self.scenario.model}` model and "
            f"averaged over {self.repeats} of the scheduler's tie-breaks, **B {b} and C {c}** "
            "against A."
        )
        if self.scenario.model == "as-run":
            text += f" {wording.ARTEFACT_NOTE}"
        return f"{text}\n\n{self._comparison()}"

    def per_seed(self, measure: str) -> pd.DataFrame:
        """Our mean and the middle 95% of the repeats, beside the published value."""
        table = repeat_band(self.runs, measure, window="own").set_axis(
            ["Ours", "2.5%", "97.5%"], axis=1
        )
        if not self.published.empty:
            table.insert(0, "Published", self.published.set_index(["baseline", "seed"])[measure])
        return table.rename_axis(["Baseline", "Seed"]).reset_index()

    def means(self) -> pd.DataFrame:
        """Each baseline's mean over the seeds, and how much that varies from repeat to repeat."""
        rows = []
        for measure, label in MEASURES.items():
            for baseline, by_repeat in repeat_means(self.runs, measure, window="own").items():
                row = {"Measure": label, "Baseline": baseline}
                row |= self._published_mean(str(baseline), measure)
                rows.append(row | {"Ours": by_repeat.mean(), "Spread": by_repeat.std()})
        return pd.DataFrame(rows)

    def against_a(self) -> pd.DataFrame:
        """Changes against A as ratios of the means, in percent."""
        rows = []
        for label, measure in _COMPARED.items():
            for baseline in "BC":
                row: dict[str, Any] = {"Measure": label, "Baseline": baseline}
                if self.has_published_means:
                    row["Published (%)"] = self._published_change(baseline, measure)
                change = paired_change(self.runs, baseline, measure, window="own")
                row["Ours (%)"] = change.value
                row["Spread (points)"] = change_spread(self.runs, baseline, measure, window="own")
                rows.append(row | {"95% low": change.low, "95% high": change.high})
        return pd.DataFrame(rows)

    @cached_property
    def families(self) -> pd.DataFrame:
        """By baseline and hardware family: the energy that its nodes saved, and its jobs' slowdown.

        A job's slowdown is its time from arrival to end, over that of the same job under A.
        """
        details = simulate_in_detail(
            self.scenario,
            seeds=self.seeds[:_MOST_SEEDS_IN_DETAIL],
            repeats=min(self.repeats, _MOST_REPEATS_IN_DETAIL),
        )
        kwh = details.nodes.pivot_table(index="family", columns="baseline", values="energy_kwh")
        saved_pct = 100 * (1 - kwh[["B", "C"]].div(kwh["A"], axis=0))

        jobs = details.jobs.assign(response_s=details.jobs["end_s"] - details.jobs["submit_s"])
        job_keys = ["seed", "repeat", "job"]
        under_a = jobs.loc[jobs["baseline"] == "A", [*job_keys, "response_s"]]
        jobs = jobs.merge(under_a, on=job_keys, suffixes=("", "_a"))
        jobs["slowdown_pct"] = 100 * (jobs["response_s"] / jobs["response_s_a"] - 1)
        placed = details.allocations.merge(jobs, on=["baseline", *job_keys])
        slowdown_pct = placed.groupby(["family", "baseline"])["slowdown_pct"].mean()
        return (
            saved_pct.reset_index()
            .melt("family", value_name="saved_pct")
            .join(slowdown_pct, on=["family", "baseline"])
        )

    def family_table(self) -> pd.DataFrame:
        keys, table = ["family", "baseline"], self.families
        headers = {"saved_pct": "Energy saved (%)", "slowdown_pct": "Slowdown (%)"}
        if self.has_published_means:
            theirs = published_families(self.experiment).set_index(keys)["saved_pct"]
            table = table.join(theirs.rename("Published saving (%)"), on=keys)
        return table.rename(columns=headers | {key: key.capitalize() for key in keys})

    def _published_mean(self, baseline: str, measure: str) -> dict[str, Any]:
        if not self.has_published_means:
            return {}
        return {"Published": published_means(self.experiment).loc[baseline, measure]}

    def _published_change(self, baseline: str, measure: str) -> float:
        """As printed, or else from the published runs."""
        printed = published_means(self.experiment).loc[baseline].to_dict()
        recomputed = paired_change(self.published, baseline, measure, window="own").value
        return float(printed.get(measure.partition("_")[0] + "_delta_pct", recomputed))

    def _comparison(self) -> str:
        if self.published.empty:
            what = "seeds" if self.has_published_settings else "settings"
            return f"These {what} were never published, so this page compares nothing."
        ours = seed_means(self.runs, window="own").stack()
        theirs = self.published.set_index(["seed", "baseline"])["energy_kwh"]
        error_pct = (100 * (ours / theirs - 1)).dropna().abs()
        text = (
            f"Our energies differ from the {len(theirs)} published runs by "
            f"{error_pct.mean():.1f}% on average and {error_pct.max():.1f}% at most."
        )
        if not self.has_published_means:
            return f"{text} No means were published for this set of seeds, so none are compared."
        printed = published_means(self.experiment)["energy_delta_pct"]
        b, c = (wording.energy_effect(printed[name]) for name in "BC")
        return f"The report says that B {b} and C {c}. {text}"


def side_by_side(*replications: Replication) -> pd.DataFrame:
    """The headline changes of several experiments, a row each."""
    rows = []
    for replication in replications:
        changes = replication.against_a().set_index(["Measure", "Baseline"])
        for source in changes.columns.intersection(["Published (%)", "Ours (%)"]):
            row = {"Experiment": replication.experiment, "GPUs": replication.scenario.gpu_count}
            headlines = {
                f"{measure}, {baseline} (%)": changes[source][measure, baseline]
                for measure in ("Energy", "Throughput")
                for baseline in "BC"
            }
            rows.append(row | {"Source": source.split()[0]} | headlines)
    return pd.DataFrame(rows)
