import math

import numpy as np
import pandas as pd
import pytest
from studies.budget.schedules import TWO_GEARS
from support import reference_file

from joulie_repro.errors import InputError
from joulie_repro.studies.budget import BudgetAssumptions, budget, parallel_workload
from joulie_repro.workload.logs import read_jobs

KTH = "logs/KTH-SP2.swf.gz"
NASA = "logs/NASA-iPSC-1993-3.1-cln.swf.gz"
TWO_JOBS = pd.DataFrame({"job": [7, 8], "submit_s": [50, 60], "cores": [8, 3.5], "cpu_s": [100, 5]})


def test_a_hand_worked_row():
    # Job 7 fits only at the low gear, from 50 to 250. Job 8 then takes 4 processors until 255.
    assumptions = BudgetAssumptions(**TWO_GEARS, beta_min=1)
    table = budget(TWO_JOBS, processors=8, budgets=0.5, policies="easy", assumptions=assumptions)
    assert table.to_dict("records") == [
        {
            "policy": "easy",
            "budget": 0.5,
            "jobs": 2,
            "mean_wait_s": 95,
            "max_wait_s": 190,
            "mean_bounded_slowdown": (2 + 19.5) / 2,
            "peak_power_share": 0.5,
            "relative_energy": (2 * 200 + 4 * 5) / (8 * 100 + 4 * 5),
            "mean_ghz": 1.5,
            "makespan_s": 205,
            "jobs_without_request": 2,
        }
    ]


def test_a_missing_or_short_request_becomes_the_longer_of_the_cpu_and_gpu_times():
    jobs = parallel_workload(1, 200, 16)
    exact = jobs.assign(requested_s=jobs["cpu_s"])
    vague = jobs.assign(
        requested_s=np.tile([1, math.nan], 100), gpus=1, gpu_s=jobs["cpu_s"], cpu_s=0.5
    )
    expected = budget(exact, processors=16, policies="easy").assign(jobs_without_request=100)
    pd.testing.assert_frame_equal(budget(vague, processors=16, policies="easy"), expected)


def test_first_takes_the_earliest_jobs_whatever_the_order_of_rows():
    jobs = parallel_workload(1, 60, 16)
    pd.testing.assert_frame_equal(
        budget(jobs[::-1], processors=16, first=30), budget(jobs[:30], processors=16)
    )


def test_each_row_depends_only_on_its_own_budget_policy_and_seed():
    jobs = parallel_workload(1, 80, 16)
    table = budget(jobs, processors=16, budgets=np.array([0.6, 0.8]))
    assert table["budget"].tolist() == [0.6] * 3 + [0.8] * 3
    for seed, same in [(1, True), (2, False)]:
        alone = budget(jobs, processors=16, budgets=0.8, policies=["maxjobperf"], seed=seed)
        assert alone.iloc[0].equals(table.iloc[-1]) == same


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budgets": 70}, r"budget is 70; .*0\.7 for 70%"),
        ({"budgets": [0.7, 0]}, "budget is 0;"),
        ({"budgets": math.nan}, "budget is nan"),
        ({"budgets": "70%"}, "budget is '70%'"),
        ({"budgets": []}, "no budgets"),
        ({"budgets": 0.28}, r"job 7, on 8 processors, .* raise the budget to 0\.283"),
        ({"policies": ["esay"]}, "did you mean 'easy'"),
        ({"policies": "easy@1.8"}, "did you mean 'easy@1"),
        ({"policies": []}, "no policies"),
        ({"processors": None}, "give the number of processors"),
        ({"processors": 0}, "processors is 0"),
        ({"processors": 7}, "job 7 takes 8 processors, but the machine has 7"),
        ({"first": 0}, "first is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"assumptions": {"patience": 1}}, "did you mean 'patience_s'"),
        ({"assumptions": {"static_share": 25}}, "static_share = 25, .* write 0.25"),
        ({"assumptions": {"beta_max": 0.4}}, "beta_min is above beta_max"),
        ({"assumptions": {"gears": [[2, 1], [1, 1]]}}, "slowest first"),
        ({"assumptions": {"guided_thresholds": [[0.9, 3], [0.6, 2]]}}, "rising share"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        budget(TWO_JOBS, **{"processors": 8} | arguments)


def test_the_least_budget_that_the_message_names_is_enough():
    assert budget(TWO_JOBS, processors=8, budgets=0.283)["jobs"].tolist() == [2] * 3


def test_easy_at_a_fixed_gear_runs_every_job_there():
    jobs = parallel_workload(1, 50, 16)
    table = budget(jobs, processors=16, budgets=1, policies=["easy", "easy@2.3", "easy@1.7"])
    assert table["mean_ghz"].tolist() == pytest.approx([2.3, 2.3, 1.7])
    assert table["mean_wait_s"][0] == table["mean_wait_s"][1] < table["mean_wait_s"][2]


def test_a_budget_for_two_processors_gives_erlangs_wait_for_two_servers():
    # M/M/2 at a load of 1/2 waits a third of the mean run time.
    random = np.random.default_rng(1)
    gaps_s, run_s = random.exponential(600, (2, 30_000))
    jobs = pd.DataFrame({"submit_s": gaps_s.cumsum(), "cores": 1, "cpu_s": run_s})
    table = budget(jobs, processors=10, budgets=0.2, policies="easy")
    assert table["mean_wait_s"].item() == pytest.approx(200, rel=0.1)


def test_easy_without_a_budget_gives_the_kth_check_values():
    row = budget(reference_file(KTH), budgets=1, policies="easy").iloc[0]
    assert row["jobs"] == 28_481
    assert row["mean_wait_s"] == pytest.approx(6888, rel=0.02)
    assert row["mean_bounded_slowdown"] == pytest.approx(92.8, rel=0.02)


@pytest.mark.parametrize("share", [0.6, 0.7, 0.8])
@pytest.mark.parametrize("name", [KTH, NASA])
def test_the_program_beats_both_other_policies_on_real_logs(name, share, capfd):
    table = budget(read_jobs(reference_file(name)), budgets=share, first=5000).set_index("policy")
    slowdown, longest_wait_s = table["mean_bounded_slowdown"], table["max_wait_s"]
    assert slowdown["maxjobperf"] < min(slowdown["easy"], slowdown["guided"])
    if (name, share) == (KTH, 0.7):
        assert slowdown["maxjobperf"] <= slowdown["easy"] / 2
    assert longest_wait_s["maxjobperf"] <= 2 * longest_wait_s["easy"]
    assert (table["peak_power_share"] <= share).all()
    assert capfd.readouterr().out == ""
