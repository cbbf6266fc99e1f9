import numpy as np
import pandas as pd
import pytest

from joulie_repro.errors import InputError
from joulie_repro.studies.budget import BudgetAssumptions, comparison
from joulie_repro.studies.verdicts import difference


def study(budgets, seeds="1", jobs=20):
    return comparison.over_seeds(None, jobs, 16, budgets, seeds, BudgetAssumptions())


def test_fixed_gears_go_down_to_the_first_that_powers_every_processor():
    # The gears from 2.0 GHz down draw 0.80, 0.63 and 0.49 of the top gear's power.
    names = study([0.9, 0.6, 1]).groupby("budget")["policy"].agg(list)
    assert names[1] == ["easy"]
    assert names[0.9] == ["easy", "easy@2.0", "guided", "maxjobperf"]
    assert names[0.6] == ["easy", "easy@2.0", "easy@1.7", "easy@1.4", "guided", "maxjobperf"]


def test_a_study_needs_a_budget_that_binds():
    with pytest.raises(InputError, match="no budget is below 1"):
        study([1])


def test_under_a_tight_budget_the_program_beats_easy_on_generated_jobs():
    means = study([0.6], "201-210", jobs=150).groupby(["budget", "policy"]).mean()
    slowdown = means["mean_bounded_slowdown"]
    assert slowdown[1, "easy"] < slowdown[0.6, "maxjobperf"] < slowdown[0.6, "easy"]


@pytest.mark.parametrize(
    ("factor", "seeds", "verdict", "words"),
    [
        (0.8, 30, "better", "20% lower"),
        (1.2, 30, "worse", "20% higher"),
        (0.999, 30, "cannot tell", "0% lower"),
        (0.8, 4, "cannot tell", "give no interval"),
    ],
)
def test_the_verdict_is_against_the_best_rival(factor, seeds, verdict, words):
    noise = np.resize([-1, 1], seeds)
    slowdowns = {"easy": 100, "easy@1.7": 50, "maxjobperf": 50 * factor + noise}
    runs = pd.concat(
        pd.DataFrame({"seed": range(seeds), "policy": name, "mean_bounded_slowdown": slowdown})
        for name, slowdown in slowdowns.items()
    ).assign(budget=0.6)
    row = comparison.verdict_table(runs).iloc[0]
    assert (row["Best rival"], row["Verdict"]) == ("EASY at 1.7 GHz", verdict)
    assert words in difference(comparison.against_best_rival(runs)[0][2], digits=0)
