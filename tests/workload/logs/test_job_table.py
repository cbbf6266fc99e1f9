import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulie_repro.errors import InputError
from joulie_repro.files import write_csv
from joulie_repro.scenario import Assumptions
from joulie_repro.workload.assume import complete
from joulie_repro.workload.logs import read_jobs

JOB = {"submit_s": "0", "cores": "2", "cpu_s": "60"}
NAMES = ["007", "NA", "=1+1", "'=x", "-", " a, b", 'say "hi"', "two\nlines", "<b>é</b>", None]
JOBS = st.fixed_dictionaries(
    {
        "submit_s": st.floats(0, 1e9),
        "cores": st.floats(0.01, 1e4),
        "cpu_s": st.floats(1e-9, 1e10),
        "performance": st.sampled_from([True, False, None]),
        "nodes": st.sampled_from([1, 300, None]),
        "name": st.sampled_from(NAMES),
    }
)


@given(st.lists(JOBS, min_size=1, max_size=5))
def test_a_written_table_comes_back_bit_for_bit(tmp_path_factory, jobs):
    path = tmp_path_factory.mktemp("table") / "jobs.csv"
    table = complete(read_jobs(pd.DataFrame(jobs)).table, Assumptions(), seed=1)
    assert table["submit_s"].tolist() == [job["submit_s"] for job in jobs]
    write_csv(table, path)
    again = complete(read_jobs(path).table, Assumptions(), seed=2)
    pd.testing.assert_frame_equal(again, table, check_exact=True)


def test_three_columns_are_enough_and_keep_their_order_and_times(read_text):
    assert read_text("submit_s,cores,cpu_s", "50,2,60", "10,0.5,9").table.to_dict("list") == {
        "job": [1, 2],
        "submit_s": [50, 10],
        "cores": [2, 0.5],
        "gpus": [0, 0],
        "memory_gib": [0, 0],
        "cpu_s": [60, 9],
        "gpu_s": [0, 0],
    }


@pytest.mark.parametrize(
    "lines",
    [
        ["submit_s;cores;cpu_s;performance", "0;1,5;1200,250;TRUE", ";;;"],
        ["Submit S\tCORES\tcpu-s\tPerformance", "0\t1.5\t1200.25\tyes"],
        ["submit_s, cores, cpu_s, performance", "0, 1.5, 1.20025e3, 1"],
        ['"submit_s","cores","cpu_s","performance",,', '"0","1.5","1200.25","true",,'],
        [",submit_s,cores,cpu_s,performance,remarks", "0,0,1.5,1200.25,True,fine"],
    ],
)
def test_tables_as_people_save_them(lines, read_text):
    table = read_text(*lines).table
    assert table.loc[0, ["cores", "cpu_s", "performance"]].tolist() == [1.5, 1200.25, True]


def test_a_column_that_is_not_read_is_named(read_text):
    assert "not read: 'energy'" in read_text("submit_s,cores,cpu_s,energy", "0,1,1,9").summary()


@pytest.mark.parametrize(
    ("column", "value", "fix"),
    [
        ("submit_s", "-1", "from 0 to"),
        ("cpu_s", "inf", "from 0 to"),
        ("cpu_s", "1 h", "plain number"),
        ("cores", "0", "from 0.01 to"),
        ("gpus", "-0.5", "from 0 to"),
        ("nodes", "0", "whole number from 1"),
        ("cpu_util", "85", "from 0 to 1$"),
        ("gpu_s", "5", "set gpus"),
        ("kind", "training", "choose from"),
        ("performance", "maybe", "true or false"),
    ],
)
def test_a_bad_value_is_refused_with_its_place_and_the_fix(column, value, fix, read_text):
    job = JOB | {column: value}
    with pytest.raises(InputError, match=f"line 3: {column} is '?{value}'?; .*{fix}"):
        read_text(",".join(job), "", ",".join(job.values()))
    with pytest.raises(InputError, match=f"row 1: {column} is '?{value}'?; .*{fix}"):
        read_jobs(pd.DataFrame([job]))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["submit_s,cores,cpu_s,gpu", "0,1,1,1"], "did you mean 'gpus'"),
        (["submit_s,cores,cpu_s,num_gpus", "0,1,1,1"], "did you mean 'gpus'"),
        (["submit_s,cores,cpu_s,RAM GB", "0,1,1,1"], "did you mean 'memory_gib'"),
        (["submit_s,cores,cpu_s,tres", "0,1,1,gres/gpu=1"], "no column gpus"),
        (["submit_s,cores", "0,1"], "no column cpu_s"),
        (["submit_s,cores,cpu_s,cores", "0,1,1,1"], "two columns are named cores"),
        (["submit_s,cores,cpu_s"], "no rows"),
        (["submit_s,cores,cpu_s", "0,,1"], "line 2: cores is missing"),
        (["submit_s,cores,cpu_s", "0,1,5,60"], "line 2: .* this row has 4"),
        (["submit_s,cores,cpu_s", '0,1,"60', "0,1,60"], "line 2 is not valid CSV"),
        (["submit_s;cores;cpu_s", "0;1;1.200"], "thousands or decimals"),
        (["job,submit_s,cores,cpu_s", "4,0,1,1", "4,0,1,1"], "line 3: job is 4"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(lines, cause, read_text):
    with pytest.raises(InputError, match=cause):
        read_text(*lines)


def test_a_frame_is_left_as_it_was():
    frame = pd.DataFrame([JOB, JOB], index=[7, 7])
    before = frame.copy()
    assert read_jobs(frame).table.index.tolist() == [0, 1]
    pd.testing.assert_frame_equal(frame, before)


def test_dates_as_submit_times_are_refused():
    jobs = pd.DataFrame({"submit_s": [1_700_000_000, 1_700_000_500], "cores": 4, "cpu_s": 100})
    with pytest.raises(InputError, match="looks like a date"):
        read_jobs(jobs)
