import numpy as np
import pandas as pd
import pytest
from support import ROOT

from joulie_repro import verify
from joulie_repro.report.published import EXPERIMENTS
from joulie_repro.report.reruns import Reruns, mock_reports, savings_pct
from joulie_repro.report.verify import DEFAULT_REPEATS, distance_limit, distances, judge


@pytest.fixture(scope="module")
def many():
    return Reruns(200)


class FirstRepeats(Reruns):
    """The default repeats, with an artefact off in one experiment. It saves simulating the rest."""

    def __init__(self, many, experiment=None, artefact=None):
        super().__init__(DEFAULT_REPEATS)
        self._many, self._off = many, {experiment: artefact}

    def of(self, experiment):
        if experiment in self._off:
            return super().of(experiment, self._off[experiment])
        return self._many.of(experiment).query(f"repeat < {self.repeats}")


def test_with_200_repeats_the_published_figures_lie_in_the_middle(many):
    result = judge(many)
    runs, savings = result.runs, result.savings
    assert result.passed
    assert runs["in_band"].sum() >= 22
    assert savings["in_band"].tolist() == [True] * 6
    assert abs(runs.query("experiment == 'heterogeneous'")["energy_error_pct"].mean()) < 0.8
    quoted = f"{runs['in_band'].sum()} of {len(runs)} runs, and 6 of 6 savings"
    assert quoted in (ROOT / "notebooks" / "claims.ipynb").read_text(encoding="utf-8")


def test_our_own_repeats_raise_false_alarms_at_the_stated_rate(many):
    """Some repeats set the limits, and each of the others plays the published report."""
    rng, alarms = np.random.default_rng(1), []
    for _ in range(40):
        chosen = np.isin(range(many.repeats), rng.permutation(many.repeats)[:DEFAULT_REPEATS])
        ours, theirs = (figures(many, np.flatnonzero(which)) for which in (chosen, ~chosen))
        runs_fail, savings_fail = (
            distances(reports, repeats).max(axis=1) > distance_limit(repeats)
            for reports, repeats in zip(theirs, ours, strict=True)
        )
        alarms.append(runs_fail | savings_fail)
    stated_pct = judge(FirstRepeats(many)).false_alarm_pct
    assert stated_pct == pytest.approx(100 * 2 / 33)
    assert stated_pct / 2 < 100 * np.mean(alarms) < stated_pct + 1  # 1 is this estimate's error


def figures(reruns, repeats):
    """The 27 energies and the six savings of the mock reports that these repeats make."""
    reports = [
        mock_reports(runs[runs["repeat"].isin(repeats)]) for runs in map(reruns.of, EXPERIMENTS)
    ]
    return np.hstack(reports), np.hstack([savings_pct(report) for report in reports])


@pytest.mark.parametrize(
    ("experiment", "artefact", "check"),
    [
        ("h100", "idle_discount", "saving, least likely of six"),
        ("heterogeneous", "idle_discount", "saving, least likely of six"),
        ("h100", "stale_load", "energy, least likely run"),
        ("cpu-only", "phantom_load_per_pod", "energy, least likely run"),
        ("heterogeneous", "unpowered_gpus", "energy, least likely run"),
    ],
)
def test_it_fails_without_an_artefact_even_in_one_experiment(many, experiment, artefact, check):
    assert judge(FirstRepeats(many)).passed
    result = judge(FirstRepeats(many, experiment, artefact))
    assert not result.passed
    assert not result.checks.set_index("check")["passed"][check]


def test_settings_reach_the_runs_and_too_few_repeats_are_raised():
    result = verify(2, "as_run.tail_s=40,as_run.api_calls_per_s=none")
    assert result.repeats == 20
    assert (result.runs.query("experiment == 'h100'")["wall_error_pct"] > 6).all()
    assert not result.checks.set_index("check")["passed"]["wall time, worst run"]


def test_the_limit_is_the_distance_of_the_most_unusual_repeat():
    # The other three have a mean of 2 and a standard deviation of 1.
    assert distance_limit(np.array([[1.0], [2], [3], [7]])) == 5


def test_a_mock_report_takes_each_baseline_from_another_repeat():
    runs = pd.DataFrame(
        {"baseline": name, "seed": 1, "repeat": repeat, "energy_kwh": 100.0 + repeat}
        for name in "ABC"
        for repeat in range(3)
    )
    reports = mock_reports(runs)
    assert reports.iloc[0].tolist() == [100, 102, 101]
    assert savings_pct(reports).iloc[0].tolist() == pytest.approx([-2, -1])
