import gzip

import pandas as pd
import pytest
from support import reference_file

from joulie_repro.errors import InputError
from joulie_repro.workload.logs import SACCT_COMMAND, columns, read_jobs, reader

SAMPLES = {
    "SWF": ["; MaxProcs: 8", *(f"{n} {n} 0 60 2" + " -1" * 13 for n in (1, 2, 3))],
    "sacct": [
        "JobID|Submit|Elapsed|NCPUS",
        *(f"{n}|2026-03-02T08:00:00|01:00|2" for n in (1, 2, 3)),
    ],
    "job table": ["submit_s,cores,cpu_s", "0,2,60", "1,2,60", "2,2,60"],
    "Joulie trace": ['{"type":"job","podTemplate":{"requests":{"cpu":2}},"work":{"cpuUnits":120}}']
    * 3,
}
SAVED_AS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "empty lines": lambda text: ("\n" + text.replace("\n", "\n\n") + "\n \n").encode(),
    "title": lambda text: ("March jobs\n" + text).encode(),
}


@pytest.mark.parametrize(
    ("name", "rows", "runnable", "core_hours", "gpu_hours"),
    [
        ("NASA-iPSC-1993-3.1-cln.swf.gz", 18_239, 18_066, "131,732.78", "0.00"),
        ("KTH-SP2.swf.gz", 28_481, 28_481, "560,702.57", "0.00"),
        ("sacct-xdmod.txt.gz", 4_285, 4_024, "11,767.99", "506.91"),
        ("sacct-steps.txt", 5, 1, "7.11", "0.00"),
        ("sacct-quirks.txt", 8, 5, "450.00", "105.00"),
        ("joulie-trace.jsonl", 84, 44, "99.64", "17.75"),
    ],
)
def test_public_logs_give_their_known_totals(name, rows, runnable, core_hours, gpu_hours):
    log = read_jobs(reference_file(f"logs/{name}"))
    assert (log.rows, len(log.table)) == (rows, runnable)
    assert f"with {core_hours} core-hours and {gpu_hours} GPU-hours" in log.summary()
    assert log.table["submit_s"].is_monotonic_increasing
    assert log.table["submit_s"][0] == 0
    pd.testing.assert_frame_equal(read_jobs(log.table).table, log.table)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", SAMPLES)
def test_the_way_a_file_was_saved_does_not_matter(name, saved_as, read_text, tmp_path):
    path = tmp_path / "saved"
    path.write_bytes(SAVED_AS[saved_as]("\n".join(SAMPLES[name])))
    log = read_jobs(path)
    assert log.format == name
    assert log.table["cpu_s"].tolist() == [60, 60, 60]
    pd.testing.assert_frame_equal(log.table, read_text(*SAMPLES[name]).table)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_job_limit_is_exact(name, read_text, monkeypatch):
    monkeypatch.setattr(columns, "MAX_JOBS", 3)
    assert read_text(*SAMPLES[name]).rows == 3
    monkeypatch.setattr(columns, "MAX_JOBS", 2)
    with pytest.raises(InputError, match="limit of 2 jobs"):
        read_text(*SAMPLES[name])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"submit_s,cores,cpu_s,name\n0,1,1,caf\xe9", "line 2 is not UTF-8"),
        (gzip.compress(b"submit_s,cores,cpu_s\n0,1,1")[:-9], "cut short"),
        (gzip.compress(b" " * 2**21), "limit of 1 MiB"),
        (b"\n" * 101, "limit of 100 lines"),
        (b"Dear reader", SACCT_COMMAND),
    ],
    ids=["empty", "Latin-1", "cut gzip", "large gzip", "many lines", "prose"],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(content, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LOG_BYTES", 2**20)
    monkeypatch.setattr(reader, "MAX_LINES", 100)
    path = tmp_path / "bad-log"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"bad-log: .*{cause}"):
        read_jobs(path)


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_jobs(tmp_path / "absent")


def test_the_summary_accounts_for_every_row(read_text):
    log = read_text("submit_s,cores,cpu_s,gpus", "0,4,1800,1", *["0,1,0,0"] * 4)
    assert log.summary().splitlines() == [
        "job table: used 1 of 5 rows, with 2.00 core-hours and 0.50 GPU-hours",
        "  skipped 4 (lines 3, 4, 5, ...): ran for no time",
        "  there is no gpu_s, so each job's GPU part is as long as its CPU part",
    ]
