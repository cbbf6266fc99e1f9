import bz2
import gzip
import json
import lzma
import os

import pandas as pd
import pytest
from support import DATA, assert_same_bits, reference_file

from joulie_repro import simulate
from joulie_repro.errors import InputError
from joulie_repro.workload.logs import SACCT_COMMAND, columns, read_jobs, reader

FAULTS = DATA / "faults"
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
        (gzip.compress(b"submit_s,cores,cpu_s\n0,1,1")[:-9], "cut short"),
        (gzip.compress(b" " * 2**21), "limit of 1 MiB"),
        (b"\n" * 101, "limit of 100 lines"),
        (b"Dear reader", SACCT_COMMAND),
    ],
    ids=["empty", "cut gzip", "large gzip", "many lines", "prose"],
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


@pytest.mark.parametrize(
    ("content", "what", "way_on"),
    [
        ((FAULTS / "sacct.json").read_bytes(), "Slurm's --json", SACCT_COMMAND),
        (b'{"meta": {"plugin": {"type": "openapi"}}, "jobs": []}', "Slurm's --json", "sacct"),
        (b"meta:\n  plugin: x\njobs:\n- account: a", "--yaml", "sacct"),
        (b'[\n {"id": 1}\n]', "JSON, but", "CSV"),
        (b"PAR1\x15\x04\xff", "Parquet", "read_parquet"),
        (b"PK\x03\x04\x14\x00[Content_Types].xml", "a spreadsheet", "CSV"),
        (b"PK\x03\x04\x14\x00jobs.txt", "archive", "unpack"),
        (gzip.compress(bytes(257) + b"ustar"), "archive", "unpack"),
        (bz2.compress(b"jobs"), "bzip2", "unpack"),
        (lzma.compress(b"jobs"), "xz", "unpack"),
        ("submit_s,cores,cpu_s".encode("utf-16"), "UTF-16", "UTF-8"),
        (b"job_id,submit_time,cpus,runtime\n1,0,4,60", "other column names .job_id", "submit_s"),
        (b"id;when;cpus\n1;0;4", "other column names .id, when", "submit_s"),
        (b"11|2026-03-02T08:00:00|01:00|2", "no header", SACCT_COMMAND),
        (b"  JOBID PARTITION  NAME  USER ST", "squeue", SACCT_COMMAND),
        (b"JobId=11 JobName=fit", "scontrol", SACCT_COMMAND),
        (b"03/02/2026 08:00:00;E;11.head;user=a", "PBS", "CSV"),
        (b"<!DOCTYPE html>", "web page", "download"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_called_what_it_is(content, what, way_on, tmp_path):
    path = tmp_path / "jobs"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"it is .*{what}.*{way_on}"):
        read_jobs(path)


def test_a_name_that_is_not_utf8_costs_no_job():
    log = read_jobs(FAULTS / "latin1-name.txt")
    assert "used 3 of 3 rows, with 16.00 core-hours" in log.summary()
    assert log.table["name"][1] == r"gr\xf6\xdfe_pr\xfcfen"


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    with open(reading), open(writing, "wb") as pipe:  # noqa: PTH123
        pipe.write(gzip.compress((FAULTS / "ab.csv").read_bytes()))
        pipe.close()
        assert len(read_jobs(f"/dev/fd/{reading}").table) == 30


def test_a_fact_that_does_not_apply_is_refused(read_text):
    with pytest.raises(InputError, match="starttime means nothing to this job table"):
        read_text("# starttime=2026-03-01", *SAMPLES["job table"])
    with pytest.raises(InputError, match="line 2 gives starttime a second value"):
        read_text("# starttime=2026-03-01", "# starttime=2026-03-02", *SAMPLES["sacct"])


def test_reversed_rows_give_the_same_run():
    runs = (
        simulate(FAULTS / "cluster.toml", jobs=FAULTS / name, seeds=1, baselines="B", workers=1)
        for name in ("ab.csv", "ab-reversed.csv")
    )
    assert_same_bits(*runs)


def trace_line(number, cores):
    pod = {"podTemplate": {"requests": {"cpu": cores}}, "work": {"cpuUnits": 60}}
    return json.dumps({"type": "job", "jobId": f"pod-{number}"} | pod)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("job,submit_s,cores,cpu_s", "{},0,{},60".format),
        ("source_id,submit_s,cores,cpu_s", "7_{},0,{},60".format),
        ("JobID|Submit|Elapsed|NCPUS", "7_{}|1767603600|01:00|{}".format),
        ("; Version: 2.2", ("{} 0 0 60 {}" + " -1" * 13).format),
        ("", trace_line),
    ],
    ids=["job", "source_id", "sacct", "SWF", "Joulie"],
)
def test_jobs_that_arrive_together_are_in_the_order_of_their_ids(header, line, read_text):
    numbers = [2, 9, 10, 100]
    in_order = read_text(header, *(line(n, n) for n in numbers)).table
    assert in_order["cores"].tolist() == numbers
    assert_same_bits(read_text(header, *(line(n, n) for n in [10, 100, 9, 2])).table, in_order)
