"""What many seeds say that three cannot."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from joulie_repro.arrays import Floats
from joulie_repro.experiment.api import job_table, simulate
from joulie_repro.report.derivations import jobs_at_which_c_grows
from joulie_repro.report.effects import paired_change, seed_means
from joulie_repro.report.published import PUBLISHED_SEEDS, published_means
from joulie_repro.report.statistics import LEAST_SEEDS, Estimate, paired_changes, samples_needed
from joulie_repro.report.window import Window
from joulie_repro.report.wording import number, seeds_text, with_interval
from joulie_repro.settings import Seeds, load_scenario, parse_seeds

SEEDS_PER_REPORT = len(PUBLISHED_SEEDS)
SEEDS_NEEDED = "Seeds for ±1 point"
WINDOWS: dict[Window, str] = {"own": "Until its own last job", "common": "Common window"}


class ManySeeds:
    """One run of each seed of some scenarios, as run and under the measured model."""

    def __init__(self, seeds_by_scenario: Mapping[str, Seeds]) -> None:
        self.seeds = {name: parse_seeds(seeds) for name, seeds in seeds_by_scenario.items()}
        self.runs = {
            (name, model): simulate(name, model=model, seeds=seeds, baselines=baselines)
            for name, seeds in self.seeds.items()
            for model, baselines in (("as-run", "A,B,C"), ("measured", "A,B"))
        }

    def saved(self, scenario: str, model: str = "as-run", baseline: str = "B") -> Estimate:
        """The energy saved against A over the common window, in percent."""
        return -paired_change(self.runs[scenario, model], baseline)

    def savings(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Scenario": name,
                "As run (%)": with_interval(self.saved(name)),
                "Measured (%)": with_interval(self.saved(name, "measured"), digits=2),
            }
            for name in self.seeds
        )

    def three_seed_savings(self, scenario: str) -> Floats:
        """B's as-run saving, as each successive set of three seeds would have reported it."""
        kwh = seed_means(self.runs[scenario, "as-run"])
        if len(kwh) < SEEDS_PER_REPORT:
            return np.array([self.saved(scenario).value])
        sets = kwh.groupby(np.arange(len(kwh)) // SEEDS_PER_REPORT)
        sums = sets.sum()[sets.size() == SEEDS_PER_REPORT]
        return np.asarray(100 * (1 - sums["B"] / sums["A"]))

    def precision(self) -> pd.DataFrame:
        """How far B's as-run saving differs between seeds, and how many pin it to ±1 point."""
        rows = []
        for name in self.seeds:
            kwh = seed_means(self.runs[name, "as-run"])
            spread = pd.Series(paired_changes(kwh["B"], kwh["A"])).std()
            needed = samples_needed(spread, 1) if len(kwh) >= LEAST_SEEDS else None
            rows.append({"Scenario": name, SEEDS_NEEDED: needed, "Spread (points)": spread})
        return pd.DataFrame(rows)

    def b_against_c(self) -> pd.DataFrame:
        """How often C uses exactly B's energy as run, and whether it has the jobs to grow on."""
        rows = []
        for name, seeds in self.seeds.items():
            kwh = seed_means(self.runs[name, "as-run"])
            jobs = (job_table(name, seed=seed) for seed in PUBLISHED_SEEDS)
            rows.append(
                {
                    "Scenario": name,
                    "Seeds on which C equals B": f"{(kwh['B'] == kwh['C']).sum()} of {len(seeds)}",
                    "C grows above (jobs)": jobs_at_which_c_grows(load_scenario(name)),
                    "Performance jobs in a run": max(int(j["performance"].sum()) for j in jobs),
                }
            )
        return pd.DataFrame(rows)


def by_seed(runs: pd.DataFrame, windows: Iterable[Window] = WINDOWS) -> pd.DataFrame:
    """For each seed, in percent: how much `longer` B lasts than A, and its saving by window."""
    wall_s = seed_means(runs, "wall_s", window="own")
    table = pd.DataFrame({"longer": 100 * (wall_s["B"] / wall_s["A"] - 1)})
    for window in windows:
        kwh = seed_means(runs, window=window)
        table[window] = 100 * (1 - kwh["B"] / kwh["A"])
    return table


def by_window(scenario: str, *documented: pd.DataFrame) -> pd.DataFrame:
    """B's published saving, and its saving by each window in some runs of the printed equations."""
    published_pct = -published_means(scenario)["energy_delta_pct"]["B"]
    source = f"Published, {seeds_text(PUBLISHED_SEEDS)}"
    rows = [{"Source": source, WINDOWS["own"]: number(published_pct)}]
    for runs in documented:
        row = {"Source": f"Printed equations, {seeds_text(sorted(set(runs['seed'])))}"}
        for window, label in WINDOWS.items():
            saved = -paired_change(runs, "B", window=window)
            row[label] = with_interval(saved, digits=2 if window == "common" else 1)
        rows.append(row)
    return pd.DataFrame(rows)
