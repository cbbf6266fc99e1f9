"""Joulie's partition, a cap on every node and sleep, side by side on a cluster with a queue."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from joulie_repro.experiment.api import simulate_in_detail
from joulie_repro.report.effects import change_of, compare, saving_of
from joulie_repro.report.statistics import Estimate, mean_estimate
from joulie_repro.report.wording import with_interval
from joulie_repro.scenario import Scenario
from joulie_repro.settings import Seeds
from joulie_repro.sim.policies import Caps

PERFORMANCE, STANDARD = "Performance jobs", "Standard jobs"
MILD = "Mild E"
NAMES = {
    "A": "A: no cap",
    "B": "B: fixed partition",
    "C": "C: growing partition",
    "D": "D: pack and sleep",
    "E": "E: cap every node",
    MILD: "E with a mild cap",
    "E+D": "E and D together",
}


@dataclass(frozen=True)
class BusyCluster:
    """Every way to run one cluster, on the same jobs and over one common window."""

    runs: pd.DataFrame
    minutes: pd.DataFrame
    """The mean `wait` and `total` time from arrival to end, by class, baseline and seed."""
    performance_share: float
    """The share of the GPU work that performance jobs bring."""

    @classmethod
    def run(cls, scenario: Scenario, seeds: Seeds, mild_cap: float) -> "BusyCluster":
        details = simulate_in_detail(
            scenario,
            seeds=seeds,
            baselines=[name for name in NAMES if name != MILD],
            policies={MILD: lambda state: Caps(gpu=mild_cap)},
        )
        jobs = details.jobs
        seconds = pd.DataFrame({"wait": jobs["wait_s"], "total": jobs["end_s"] - jobs["submit_s"]})
        by_run = seconds.groupby([jobs["performance"], jobs["baseline"], jobs["seed"]]).mean()
        minutes = by_run.rename({True: PERFORMANCE, False: STANDARD}, level="performance")
        return cls(
            runs=details.runs,
            minutes=minutes.sort_index() * scenario.time_scale / 60,
            performance_share=float(
                np.average(jobs["performance"], weights=jobs["gpus"] * jobs["full_speed_s"])
            ),
        )

    @cached_property
    def means(self) -> pd.DataFrame:
        """The result of `compare`, by baseline."""
        return compare(self.runs).set_index("baseline")

    def saved(self, baseline: str, measure: str = "energy") -> Estimate:
        """One of the changes of `compare`, with what is saved against A as positive."""
        return saving_of(self.means.T[baseline], measure)

    def later(self, job_class: str, baseline: str, against: str = "A") -> Estimate:
        """How many minutes later a job of this class ends, on average."""
        total = self.minutes["total"]
        return mean_estimate(total[job_class, baseline] - total[job_class, against])

    def for_whom(self, baseline: str) -> str:
        """Against E, such as "delays performance jobs and helps standard jobs"."""
        effects = []
        for job_class in (PERFORMANCE, STANDARD):
            _, low, high = self.later(job_class, baseline, against="E")
            verb = "delays" if low > 0 else "helps" if high < 0 else "has no clear effect on"
            effects.append(f"{verb} {job_class.lower()}")
        return " and ".join(effects)

    def savings(self) -> pd.DataFrame:
        measures = {
            "Energy saved (%)": "energy",
            "Peak power saved (%)": "peak_power",
            "Saved per unit of work (%)": "energy_per_work",
            "Capacity lost (%)": "speed",
        }
        rows = [
            {"Baseline": NAMES[name]}
            | {header: with_interval(self.saved(name, key)) for header, key in measures.items()}
            for name in list(NAMES)[1:]
        ]
        return pd.DataFrame(rows)

    def times(self) -> pd.DataFrame:
        means = self.minutes.groupby(["performance", "baseline"]).mean()
        columns = {
            f"{job_class}: {words}": means[key][job_class][list(NAMES)].to_numpy()
            for key, words in (("wait", "wait (min)"), ("total", "arrival to end (min)"))
            for job_class in (PERFORMANCE, STANDARD)
        }
        return pd.DataFrame({"Baseline": list(NAMES.values())} | columns)

    def partition_against_e(self) -> pd.DataFrame:
        """What B and C cost beyond E. A verdict needs an interval that excludes zero."""
        against_e = compare(self.runs, against="E").set_index("baseline").T
        rows = []
        for name in "BC":
            costs = {
                "energy (%)": change_of(against_e[name]),
                "peak power (%)": change_of(against_e[name], "peak_power"),
                "performance jobs' time (min)": self.later(PERFORMANCE, name, against="E"),
                "standard jobs' time (min)": self.later(STANDARD, name, against="E"),
            }
            for measure, cost in costs.items():
                better = "E" if cost.low > 0 else name if cost.high < 0 else None
                verdict = f"{better} is better" if better else "Cannot tell"
                rows.append((f"{name}: {measure}", verdict, with_interval(cost)))
        return pd.DataFrame(rows, columns=["Measure", "Verdict", "More than under E"])
