"""The published runs, simulated again many times."""

import numpy as np
import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import repeat_means
from joulie_repro.report.published import PUBLISHED_SEEDS
from joulie_repro.report.window import Window
from joulie_repro.report.wording import number
from joulie_repro.scenario import Scenario
from joulie_repro.settings import Settings, load_scenario


class Reruns:
    """A, B and C on the published seeds. Each case is simulated once, however often it is read."""

    def __init__(self, repeats: int, settings: Settings = None) -> None:
        self.repeats = repeats
        self._settings = settings
        self._runs: dict[tuple[str, ...], pd.DataFrame] = {}

    def scenario(self, experiment: str) -> Scenario:
        return load_scenario(experiment, self._settings)

    def of(self, experiment: str, *without: str) -> pd.DataFrame:
        """The runs of an experiment, with these artefacts switched off."""
        if (case := (experiment, *without)) not in self._runs:
            if "tick_s" in without:  # the rate limit is part of the control loop
                without += ("api_calls_per_s",)
            off = dict.fromkeys(f"as_run.{key}" for key in without)
            scenario = load_scenario(self.scenario(experiment), off)
            self._runs[case] = simulate(scenario, seeds=PUBLISHED_SEEDS, repeats=self.repeats)
        return self._runs[case]

    def worth(self, experiment: str, artefact: str, window: Window = "common") -> pd.DataFrame:
        """For B and C, the `points` that an artefact adds to the saving, and their `error`."""
        on, off = (
            repeat_means(runs, window=window)
            for runs in (self.of(experiment), self.of(experiment, artefact))
        )
        points = 100 * (off.div(off["A"], axis="index") - on.div(on["A"], axis="index"))
        return pd.DataFrame({"points": points.mean(), "error": points.sem()}).drop("A")


def with_error(points: float, error: float) -> str:
    """Such as "5.2 ± 0.5". An error that is unknown, or that rounds to zero, is left out."""
    return f"{number(points)} ± {number(error)}" if error >= 0.05 else number(points)


def mock_reports(runs: pd.DataFrame, measure: str = "energy_kwh") -> pd.DataFrame:
    """The results that a report might have printed: a row each, by baseline and seed.

    Our baselines share the tie-breaks of a repeat, but Kubernetes drew anew for every run.
    So a row takes each baseline from another repeat.
    """
    table = runs.pivot(index="repeat", columns=["baseline", "seed"], values=measure)
    table = table.sort_index(axis="columns")
    for shift, baseline in enumerate("ABC"):
        table[baseline] = np.roll(table[baseline], shift, axis=0)
    return table


def savings_pct(reports: pd.DataFrame) -> pd.DataFrame:
    """For each row of `mock_reports`, how far the means of B and C are below that of A."""
    totals = reports.T.groupby("baseline").sum().T
    return 100 * (1 - totals[["B", "C"]].div(totals["A"], axis="index"))
