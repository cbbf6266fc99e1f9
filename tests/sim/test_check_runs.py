import pandas as pd
import pytest
from support import DATA

from joulie_repro import simulate

CHECK_RUNS = pd.read_csv(DATA / "check_runs.csv")


def test_every_combination_is_checked():
    assert len(CHECK_RUNS.drop_duplicates(["scenario", "model", "baseline", "seed"])) == 108


@pytest.mark.parametrize("model", CHECK_RUNS["model"].unique())
@pytest.mark.parametrize("scenario", CHECK_RUNS["scenario"].unique())
def test_runs_match_two_other_implementations(scenario, model):
    expected = CHECK_RUNS.query("scenario == @scenario and model == @model")
    expected = expected.sort_values(["baseline", "seed"], ignore_index=True)
    runs = simulate(scenario, model=model)[expected.columns]
    pd.testing.assert_frame_equal(runs, expected, check_dtype=False, rtol=1e-6, atol=0)
