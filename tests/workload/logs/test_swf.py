import pytest
from support import DATA

from joulie_repro.errors import InputError
from joulie_repro.workload.logs import read_jobs

PARTIAL = DATA / "faults" / "partial.swf"


def row(job, submit=0, run=60, allocated=2, used_kb=-1, asked=-1, limit=-1, asked_kb=-1, group=-1):
    fields = [job, submit, 5, run, allocated, -1, used_kb, asked, limit, asked_kb, 1, 9, group]
    return " ".join(map(str, fields + [-1] * 5))


def test_fields_are_read_in_submit_order_from_zero(read_text):
    log = read_text(
        row(7, submit=500, run=30, allocated=-1, asked=4, used_kb=2**19),
        row(8, submit=100, asked=16, limit=40, used_kb=1, asked_kb=2**20, group="007"),
        row(9, submit=100),
    )
    assert log.table.fillna({"requested_s": -1, "account": "?"}).to_dict("list") == {
        "job": [1, 2, 3],
        "submit_s": [0, 0, 400],
        "cores": [2, 2, 4],
        "gpus": [0, 0, 0],
        "memory_gib": [2, 0, 2],
        "cpu_s": [60, 60, 30],
        "gpu_s": [0, 0, 0],
        "requested_s": [40, -1, -1],
        "account": ["007", "?", "?"],
        "source_id": ["8", "9", "7"],
        "recorded_wait_s": [5, 5, 5],
    }


@pytest.mark.parametrize(
    ("header", "processors"),
    [
        (["; MaxNodes: 32", "; MaxProcs: 128"], 128),
        (["; MaxNodes: 32", "; MaxProcs: -1"], 32),
        (["; Version: 2.2"], None),
    ],
)
def test_the_header_gives_the_machine_size(header, processors, read_text):
    assert read_text(*header, row(1)).processors == processors


def test_rows_that_cannot_run_are_reported_by_line(read_text):
    log = read_text(
        "; Version: 2.2",
        row(1),
        row(2, run=0),
        row(3, allocated=-1),
        row(4, submit=-1),
        row(5)[:-3],
        row(6, run="soon"),
    )
    assert log.skipped == {
        "ran for no time": [3],
        "had no cores": [4],
        "no submit time": [5],
        "not 18 numbers": [6, 7],
    }


def test_a_log_with_no_runnable_job_says_why(read_text):
    with pytest.raises(InputError, match=r"no job to run.*line 1.*ran for no time"):
        read_text(row(1, run=-1))


@pytest.mark.parametrize("run", ["nan", "inf", "1e30"])
def test_an_impossible_time_is_refused(run, read_text):
    with pytest.raises(InputError, match="line 2: cpu_s"):
        read_text(row(1), row(2, run=run))


def test_a_preempted_job_counts_once_with_or_without_its_summary(read_text):
    assert "16.00 core-hours" in read_jobs(PARTIAL).summary()
    *_, first_part, last_part = PARTIAL.read_text().splitlines()
    parts = read_text(first_part, last_part).table
    assert parts[["submit_s", "cpu_s"]].to_numpy().tolist() == [[0, 3600], [3600, 3600]]


def test_a_repeated_row_is_one_job(read_text):
    assert read_text(row(1), row(2), row(1)).table["source_id"].tolist() == ["1", "2"]
