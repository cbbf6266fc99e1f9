import pytest

from joulie_repro import simulate
from joulie_repro.report import many_seeds
from joulie_repro.report.effects import paired_change, seed_means
from joulie_repro.report.many_seeds import ManySeeds


@pytest.fixture(scope="module")
def study():
    return ManySeeds({"h100": "1-31", "cpu-only": 1})


def test_c_equals_b_only_where_it_has_too_few_jobs_to_grow(study):
    h100, cpu_only = study.b_against_c().to_numpy()[:, 1:]
    assert (h100[0], cpu_only[0]) == ("31 of 31", "0 of 1")
    assert h100[1] > h100[2]
    assert cpu_only[1] < cpu_only[2]


def test_only_whole_sets_of_three_seeds_are_reported(study):
    savings = study.three_seed_savings("h100")
    second = study.runs["h100", "as-run"].query("4 <= seed <= 6")
    assert savings.size == 10
    assert savings[1] == pytest.approx(-paired_change(second, "B").value)


def test_few_seeds_give_no_interval_and_cannot_say_how_many_are_needed(study):
    assert ["to" in cell for cell in study.savings()["As run (%)"]] == [True, False]
    assert study.precision()[many_seeds.SEEDS_NEEDED].notna().tolist() == [True, False]


def test_the_spread_is_that_of_the_chapters_formula(study):
    a, b = seed_means(study.runs["h100", "as-run"])[["A", "B"]].to_numpy().T
    deviations = (b - b.mean() / a.mean() * a) / a.mean()
    assert study.precision()["Spread (points)"][0] == pytest.approx(100 * deviations.std(ddof=1))


def test_the_cost_under_the_printed_equations_is_idle_time_after_the_last_job():
    runs = simulate("h100", model="documented", baselines="A,B")
    seeds = many_seeds.by_seed(runs)
    assert seeds["own"].mean() < -10
    assert (-seeds["own"]).tolist() == pytest.approx(seeds["longer"].tolist(), rel=0.1, abs=0.5)
    assert seeds["common"].abs().max() < 0.5
    published, printed = many_seeds.by_window("h100", runs).to_numpy()[:, 1:]
    assert (published[0], printed[0][:3], printed[1][:3]) == ("8.2", "−14", "0.1")
