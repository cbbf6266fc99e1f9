import numpy as np
import pandas as pd
import pytest

from joulie_repro.scenario import Assumptions
from joulie_repro.workload.assume import complete, describe_assumptions
from joulie_repro.workload.logs import read_jobs
from joulie_repro.workload.table import COLUMNS


def jobs(**columns):
    return read_jobs(pd.DataFrame({"submit_s": 0, "cores": 1, "cpu_s": 60, **columns})).table


def test_missing_columns_follow_whether_a_job_has_gpus():
    table = jobs(gpus=[0, 2], account="lab", partition="main")
    full = complete(table, Assumptions(gpu_util=0.6), seed=1)
    assert list(full) == [*COLUMNS, "account", "performance_assumed", "partition"]
    assert full["kind"].tolist() == ["cpu_analytics", "single_gpu_training"]
    assert full["cpu_util"].tolist() == [0.85, 0.3]
    assert full["gpu_util"].tolist() == [0, 0.6]
    assert full["io_intensity"].tolist() == [0, 0]
    assert "kind" not in table


def test_only_blank_cells_are_assumed():
    table = jobs(cpu_util=[0.1, None], performance=[False, None], kind=["debug_eval", None])
    full = complete(table, Assumptions(performance_ratio=1), seed=1)
    assert full["cpu_util"].tolist() == [0.1, 0.85]
    assert full["kind"].tolist() == ["debug_eval", "cpu_analytics"]
    assert full["performance"].tolist() == [False, True]
    assert full["performance_assumed"].tolist() == [False, True]
    assert full["performance"].dtype == full["performance_assumed"].dtype == bool


def test_given_performance_is_not_marked_as_assumed():
    assert "performance_assumed" not in complete(jobs(performance=[True]), Assumptions(), seed=1)


def test_the_seed_draws_the_performance_jobs_from_a_stream_of_their_own():
    table = jobs(gpus=[0] * 10_000)
    first, again, other = (complete(table, Assumptions(), n)["performance"] for n in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert first.mean() == pytest.approx(0.2, abs=0.012)  # three standard errors
    for repeat in range(3):
        ties = np.random.default_rng([1, repeat]).random(len(table))
        assert abs(np.corrcoef(first, ties)[0, 1]) < 0.04


def test_only_the_assumptions_in_use_are_described():
    table = jobs(gpus=[0, 1], cpu_util=[None, 0.5], performance=True, kind="debug_eval")
    assert describe_assumptions(table, Assumptions(cpu_util=0.7, gpu_util=0.5)) == [
        "assume.cpu_util = 0.7 for 1 of 2 jobs",
        "assume.gpu_util = 0.5 for 1 of 2 jobs",
    ]
    assert describe_assumptions(complete(table, Assumptions(), seed=1), Assumptions()) == []
