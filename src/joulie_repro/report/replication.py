"""One experiment, run again: the results behind every table and figure of its report."""

from functools import cached_property
from typing import Any

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.experiment.plan import make_case
from joulie_repro.report import wording
from joulie_repro.report.effects import paired_change, repeat_band, repeat_means
from joulie_repro.report.families import family_effects, family_name
from joulie_repro.report.published import (
    published_families,
    published_means,
    published_runs,
)
from joulie_repro.report.reruns import mock_reports, savings_pct
from joulie_repro.report.window import over_window
from joulie_repro.settings import Seeds, Settings, load_scenario, parse_seeds, parse_settings

MEASURES = {
    "energy_kwh": "Energy (kWh)",
    "avg_power_w": "Average power (W)",
    "wall_s": "Wall time (s)",
    "throughput_jobs_per_sim_hr": "Jobs per sim-hour",
}
# Each is a fall against A: its label, our column, and the column of the published change.
_COMPARED = [
    ("Energy saved", "energy_kwh", "energy_delta_pct"),
    ("Power saved", "avg_power_w", "power_delta_pct"),
    ("Throughput lost", "throughput_jobs_per_sim_hr", "throughput_delta_pct"),
]


class Replication:
    """A report's experiment, with any seeds or settings.

    `published` holds the report's runs that can be compared with ours. If there are any, each of
    our `runs` counts until its own last job, as they do. Otherwise it covers the common window.
    """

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

        self.has_published_settings = self.scenario == load_scenario(experiment)
        published = published_runs(experiment)
        self.published = published[published["seed"].isin(self.seeds) & self.has_published_settings]
        self.has_published_means = len(self.published) == len(published) == 3 * len(self.seeds)

        runs = simulate(self.scenario, seeds=self.seeds, repeats=repeats)
        # From here on, `window="own"` takes these runs as they are.
        self.runs = over_window(runs, "common" if self.published.empty else "own")
        by_seed = self.runs.groupby(["baseline", "seed"], as_index=False)
        self.by_seed = by_seed[list(MEASURES)].mean()

    @property
    def basis(self) -> str:
        """The seeds and the window, for a caption."""
        window = "over the common window" if self.published.empty else "until its own last job"
        return f"This is for {wording.seeds_text(self.seeds)}, with each run counted {window}."

    def saved_pct(self, baseline: str) -> float:
        return -paired_change(self.runs, baseline, window="own").value

    def summary(self) -> str:
        """What came out, and what it can be compared with."""
        b, c = (wording.energy_effect(-self.saved_pct(name)) for name in "BC")
        text = (
            f"In our simulator, under the `{self.scenario.model}` model, **B {b} and C {c}** "
            f"against A, on average over {self.repeats} repeats. {self.basis}"
        )
        if self.scenario.model == "as-run":
            text += f" {wording.ARTEFACT_NOTE}"
        return f"{text}\n\n{self._comparison()}"

    def b_against_c(self) -> str:
        """How often C is just B, and why."""
        kwh = self.runs.pivot(index=["seed", "repeat"], columns="baseline", values="energy_kwh")
        policy = self.scenario.policy
        base, _ = make_case(self.scenario, "C").performance_nodes
        return (
            f"C starts with {base} performance nodes, and adds one only when it counts more than "
            f"{base * policy.queue_jobs_per_node:g} performance jobs. It uses exactly B's energy "
            f"in {(kwh['B'] == kwh['C']).sum():,} of our {len(kwh):,} paired runs."
        )

    def per_seed(self, measure: str) -> pd.DataFrame:
        """Our mean and the middle 95% of the repeats, beside the published value."""
        band = repeat_band(self.runs, measure, window="own")
        table = band.set_axis(["Ours", "Low", "High"], axis="columns")
        if not self.published.empty:
            table.insert(0, "Published", self.published.set_index(["baseline", "seed"])[measure])
        return table.rename_axis(["Baseline", "Seed"]).reset_index()

    def means(self) -> pd.DataFrame:
        """Each baseline's mean over the seeds, and how much that varies from repeat to repeat."""
        printed, rows = published_means(self.experiment), []
        for measure, label in MEASURES.items():
            for baseline, by_repeat in repeat_means(self.runs, measure, window="own").items():
                row: dict[str, Any] = {"Measure": label, "Baseline": baseline}
                if self.has_published_means:
                    row["Published"] = printed[measure][str(baseline)]
                rows.append(row | {"Ours": by_repeat.mean(), "Spread": by_repeat.std()})
        return pd.DataFrame(rows)

    def against_a(self) -> pd.DataFrame:
        """How far the means of B and C are below A's, in percent."""
        printed, rows = published_means(self.experiment), []
        for label, measure, printed_change in _COMPARED:
            spread = savings_pct(mock_reports(self.runs, measure)).std()
            for baseline in "BC":
                row: dict[str, Any] = {"Measure": label, "Baseline": baseline}
                if self.has_published_means:
                    row["Published (%)"] = -printed[printed_change][baseline]
                fall = -paired_change(self.runs, baseline, measure, window="own")
                row |= {"Ours (%)": fall.value, "Spread (points)": spread[baseline]}
                rows.append(row | {"95% low": fall.low, "95% high": fall.high})
        return pd.DataFrame(rows).dropna(axis="columns", how="all")  # few seeds give no interval

    @cached_property
    def families(self) -> pd.DataFrame:
        return family_effects(self.scenario, self.seeds, self.repeats)

    def family_table(self) -> pd.DataFrame:
        keys, table = ["family", "baseline"], self.families
        if self.has_published_means:
            theirs = published_families(self.experiment).set_index(keys)["saved_pct"]
            table = table.set_index(keys).assign(published_pct=theirs).reset_index()
        headers = {
            "family": "Family",
            "baseline": "Baseline",
            "saved_pct": "Energy saved (%)",
            "published_pct": "Published saving (%)",
            "spread": "Spread (points)",
            "slowdown_pct": "Slowdown (%)",
        }
        table = table.assign(family=table["family"].map(family_name))
        return table.filter(list(headers)).rename(columns=headers)

    def _comparison(self) -> str:
        if self.published.empty:
            what = "seeds" if self.has_published_settings else "settings"
            return f"These {what} were never published, so this page compares nothing."
        energies = self.per_seed("energy_kwh").dropna()
        error_pct = (100 * (energies["Ours"] / energies["Published"] - 1)).abs()
        text = (
            f"Our energies differ from the {len(energies)} published runs by "
            f"{error_pct.mean():.1f}% on average, and by {error_pct.max():.1f}% at most."
        )
        if not self.has_published_means:
            return f"{text} No means were published for this set of seeds, so none are compared."
        printed = published_means(self.experiment)["energy_delta_pct"]
        b, c = (wording.energy_effect(printed[name]) for name in "BC")
        spread = savings_pct(mock_reports(self.runs)).std().max()
        if self.repeats > 1:
            text += (
                " The report shows a single repeat, and from one repeat to the next our savings "
                f"have a standard deviation of up to {spread:.1f} percentage points."
            )
        return f"The report says that B {b} and C {c}. {text}"


def side_by_side(*replications: Replication) -> pd.DataFrame:
    """The headline changes of several experiments, a row each."""
    rows = []
    for replication in replications:
        changes = replication.against_a().set_index(["Measure", "Baseline"])
        for source in changes.columns.intersection(["Published (%)", "Ours (%)"]):
            row = {"Experiment": replication.experiment, "Source": source.split()[0]}
            headlines = {
                f"{measure}, {baseline} (%)": changes[source][measure, baseline]
                for measure in ("Energy saved", "Throughput lost")
                for baseline in "BC"
            }
            rows.append(row | headlines | {"GPUs": replication.scenario.gpu_count})
    return pd.DataFrame(rows)
