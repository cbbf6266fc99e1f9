"""What becomes of a saving as the artefacts are switched off."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import paired_change, seed_means
from joulie_repro.report.statistics import Estimate
from joulie_repro.report.window import over_window
from joulie_repro.report.wording import with_interval
from joulie_repro.settings import Seeds, load_scenario, parse_seeds

AS_RUN, NO_ARTEFACT, NO_GPU_CAP = "As run", "No artefact at all", "No GPU cap"
NO_DISCOUNT, NO_STALE_LOAD, NEITHER = "No idle discount", "No stale load", "Neither of those two"
NO_PHANTOM_LOAD = "No phantom load"
GPU_CASES = (AS_RUN, NO_GPU_CAP, NO_DISCOUNT, NO_STALE_LOAD, NEITHER, NO_ARTEFACT)
CPU_CASES = (AS_RUN, NO_STALE_LOAD, NO_PHANTOM_LOAD, NO_ARTEFACT)
_SWITCHED_OFF = {
    AS_RUN: (),
    NO_DISCOUNT: ("idle_discount",),
    NO_STALE_LOAD: ("stale_load",),
    NEITHER: ("idle_discount", "stale_load"),
    NO_PHANTOM_LOAD: ("phantom_load_per_pod",),
}
_PARTS = {"idle_kwh": "Idle", "work_kwh": "Work", "artefact_kwh": "Artefact", "energy_kwh": "Total"}


class Ablation:
    """Baselines A and B of one experiment, under any subset of its artefacts."""

    def __init__(self, experiment: str, seeds: Seeds, repeats: int) -> None:
        self.experiment = experiment
        self._seeds, self._repeats = parse_seeds(seeds), repeats
        self._artefacts = load_scenario(experiment).as_run.model_dump(exclude_defaults=True)
        self._runs: dict[str, pd.DataFrame] = {}

    def runs(self, keys: Iterable[str]) -> pd.DataFrame:
        """The runs with only these keys of `[as_run]`."""
        kept = set(keys)
        return self._simulate({"as_run": {k: v for k, v in self._artefacts.items() if k in kept}})

    def without(self, *keys: str) -> pd.DataFrame:
        return self.runs([key for key in self._artefacts if key not in keys])

    def case(self, name: str) -> pd.DataFrame:
        """The runs of one of `GPU_CASES` or `CPU_CASES`."""
        if name == NO_GPU_CAP:
            return self._simulate({"policy.gpu_eco_cap": 1})
        return self.runs([]) if name == NO_ARTEFACT else self.without(*_SWITCHED_OFF[name])

    def saved(self, case: str) -> Estimate:
        """What B saves against A over the common window, in percent."""
        return -paired_change(self.case(case), "B")

    def energy_kwh(self, case: str) -> "pd.Series[float]":
        """The mean energy of A and of B over the common window."""
        return seed_means(self.case(case)).mean()

    def table(self, cases: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Scenario": self.experiment,
                "Case": case,
                "B saves (%)": with_interval(self.saved(case)),
                "A (kWh)": self.energy_kwh(case)["A"],
                "B (kWh)": self.energy_kwh(case)["B"],
            }
            for case in cases
        )

    def _simulate(self, settings: dict[str, Any]) -> pd.DataFrame:
        name = str(settings)
        if name not in self._runs:
            self._runs[name] = simulate(
                self.experiment,
                seeds=self._seeds,
                repeats=self._repeats,
                baselines="A,B",
                settings=settings,
            )
        return self._runs[name]


def energy_split(runs: pd.DataFrame) -> pd.DataFrame:
    """For each part of the energy over the common window: what B saves, and A's and B's means."""
    kwh = over_window(runs).groupby("baseline")[list(_PARTS)].mean().rename(columns=_PARTS)
    a, b = kwh.loc["A"], kwh.loc["B"]
    table = pd.DataFrame({"B saves (kWh)": a - b, "A (kWh)": a, "B (kWh)": b})
    return table.rename_axis("Part")
