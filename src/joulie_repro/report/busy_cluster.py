"""Joulie's partition, a cap on every node and sleep, side by side on a cluster with a queue."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from joulie_repro.experiment.api import simulate_in_detail
from joulie_repro.report.effects import CHANGES, paired_change
from joulie_repro.report.statistics import Estimate, mean_estimate
from joulie_repro.report.wording import with_interval
from joulie_repro.scenario import Scenario
from joulie_repro.settings import Seeds
from joulie_repro.sim.policies import Caps

PERFORMANCE, STANDARD = "Performance jobs", "Standard jobs"
MILD = "Mild cap"
NAMES = {
    "A": "A: no cap",
    "B": "B: fixed partition",
    "C": "C: growing partition",
    "D": "D: pack and sleep",
    "E": "E: cap every node",
    MILD: "E with a mild cap",
}


@dataclass(frozen=True)
class BusyCluster:
    """Several ways to run one cluster, on the same jobs and over one common window."""

    runs: pd.DataFrame
    minutes: pd.DataFrame
    """The mean `wait` and `total` time from arrival to end, by class, baseline and seed."""
    performance_share: float
    """The share of the GPU work that performance jobs bring."""

    @classmethod
    def run(
        cls, scenario: Scenario, seeds: Seeds, mild_cap: float, baselines: str = "A,B,C,D,E"
    ) -> "BusyCluster":
        """Simulate these baselines, and a cap of `mild_cap` on every GPU."""
        details = simulate_in_detail(
            scenario,
            seeds=seeds,
            baselines=baselines,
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

    def saved(self, baseline: str, measure: str = "energy", against: str = "A") -> Estimate:
        """One of the changes of `compare`, with what is saved as positive."""
        return -paired_change(self.runs, baseline, CHANGES[measure], against=against)

    def later(self, job_class: str, baseline: str, against: str = "A") -> Estimate:
        """How many minutes later a job of this class ends, on average."""
        total = self.minutes["total"]
        return mean_estimate(total[job_class, baseline] - total[job_class, against])

    def for_whom(self, baseline: str, against: str = "E") -> str:
        """Such as "delays performance jobs and helps standard jobs"."""
        verbs = []
        for job_class in (PERFORMANCE, STANDARD):
            _, low, high = self.later(job_class, baseline, against)
            verbs.append(
                "delays" if low > 0 else "helps" if high < 0 else "does not clearly affect"
            )
        if verbs[0] == verbs[1]:
            return f"{verbs[0]} the two classes of job"
        return f"{verbs[0]} performance jobs and {verbs[1]} standard jobs"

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

    def duel(self, baseline: str, against: str, label: str) -> pd.DataFrame:
        """What one baseline costs beyond another. A verdict needs an interval without zero."""
        costs = {
            "energy (%)": -self.saved(baseline, "energy", against),
            "peak power (%)": -self.saved(baseline, "peak_power", against),
            "performance jobs' time (min)": self.later(PERFORMANCE, baseline, against),
            "standard jobs' time (min)": self.later(STANDARD, baseline, against),
        }
        rows = []
        for measure, cost in costs.items():
            better = against if cost.low > 0 else baseline if cost.high < 0 else None
            verdict = f"{better} is better" if better else "Cannot tell"
            rows.append((f"{label}: {measure}", verdict, with_interval(cost)))
        return pd.DataFrame(rows, columns=["Measure", "Verdict", f"More than under {against}"])
