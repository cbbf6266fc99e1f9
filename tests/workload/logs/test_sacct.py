import pandas as pd
import pytest

from joulie_repro.errors import InputError
from joulie_repro.workload.logs import SACCT_COMMAND
from joulie_repro.workload.logs.sacct_layout import BROKEN

JOB = {
    "JobID": "11",
    "JobName": "fit",
    "Account": "007",
    "Partition": "gpu",
    "State": "COMPLETED",
    "Submit": "2026-01-05T09:00:00",
    "Eligible": "Unknown",
    "Start": "2026-01-05T09:30:00",
    "End": "2026-01-05T15:00:00",
    "Elapsed": "01:00:00",
    "Timelimit": "1-00:00:00",
    "AllocTRES": "cpu=8,gres/gpu=2,mem=1536M,node=2",
}
HEADER = "|".join(JOB)


def row(**changes):
    return "|".join((JOB | changes).values())


def test_each_column_is_read(read_text):
    typed = "cpu=8,gres/gpu:A100=2,gres/gpu=2,mem=1536M,node=2"
    cells = row(Eligible="2026-01-05T09:10:00", AllocTRES=typed)
    log = read_text(
        f"{HEADER}|ConsumedEnergyRaw|Cluster".replace("State", "Reason"), f"{cells}|900|c"
    )
    assert log.table.iloc[0].to_dict() == {
        "job": 1,
        "submit_s": 0,
        "cores": 8,
        "gpus": 2,
        "memory_gib": 1.5,
        "cpu_s": 3600,
        "gpu_s": 3600,
        "nodes": 2,
        "requested_s": 86400,
        "account": "007",
        "name": "fit",
        "source_id": "11",
        "partition": "gpu",
        "gpu_type": "a100",
        "recorded_wait_s": 1200,
        "energy_j": 900,
        "tres": typed,
    }


@pytest.mark.parametrize(
    ("changes", "column", "value"),
    [
        ({"Elapsed": "02:03"}, "cpu_s", 123),
        ({"Elapsed": "2-03:04:05"}, "cpu_s", 183_845),
        ({"Submit": "2026-01-05 09:01"}, "submit_s", 60),
        ({"Submit": "2026-01-05T11:00:00+01:00"}, "submit_s", 3600),
        ({"Submit": "1767603605"}, "submit_s", 5),
        ({"AllocTRES": "cpu=1,gres/gpu:a100=4,gres/gpu=4"}, "gpus", 4),
        ({"AllocTRES": "cpu=1,gres/gpu:a=1,gres/gpu:b=2,gres/gpumem=64G"}, "gpus", 3),
        ({"AllocTRES": "cpu=1,mem=1T"}, "memory_gib", 1024),
        ({"AllocTRES": "cpu=4096,node=2K"}, "nodes", 2048),
        ({"Eligible": "2026-01-05T09:20:00"}, "submit_s", 1200),
        ({"Eligible": "2026-01-05T12:00:00"}, "submit_s", 1800),
        ({"AllocTRES": "cpu=1,energy=77"}, "energy_j", 77),
        ({"JobName": "JobID"}, "name", "JobID"),
        ({"JobName": "NA"}, "name", "NA"),
        ({"JobName": '"a|b||c'}, "name", '"a|b||c'),
        ({"JobName": "a\n\nb"}, "name", "a\n\nb"),
    ],
)
def test_spellings_of_a_value(changes, column, value, read_text):
    log = read_text(HEADER, row(), row(JobID="12", **changes))
    assert log.table[column][1] == value
    assert log.table["account"][1] == "007"


@pytest.mark.parametrize("limit", ["UNLIMITED", "Partition_Limit", ""])
def test_a_job_may_have_no_time_limit(limit, read_text):
    table = read_text(HEADER, row(), row(JobID="12", Timelimit=limit)).table
    assert table["requested_s"].isna().tolist() == [False, True]


def test_raw_columns_and_plain_counts_will_do(read_text):
    log = read_text("JobIDRaw|Submit|ElapsedRaw|TimelimitRaw|AllocCPUS", "5|1767603600|90|2|4")
    assert log.table.loc[0, ["cpu_s", "requested_s", "cores"]].tolist() == [90, 120, 4]
    assert "no GPUs or memory" in log.summary()


@pytest.mark.parametrize(
    "resave",
    [
        lambda line: line + "|",
        lambda line: line.replace("|", "\t"),
        lambda line: ",".join(f'"{cell}"' for cell in line.split("|")),
        lambda line: "|".join(reversed(line.split("|"))),
        *(lambda line, mark=mark: line.replace("|", mark) for mark in (",", ";", "^|^", "@@")),
    ],
    ids=["--parsable", "tabs", "spreadsheet", "other order", ",", ";", "^|^", "@@"],
)
def test_other_layouts_give_the_same_jobs(resave, read_text):
    lines = [HEADER, row(), row(JobID="12", JobName="two words")]
    log = read_text("$ " + SACCT_COMMAND, *map(resave, lines))
    pd.testing.assert_frame_equal(log.table, read_text(*lines).table)


@pytest.mark.parametrize(
    ("columns", "cells", "gpus", "memory_gib"),
    [
        ("AllocGRES|ReqMem", "gpu:4|2Gc", 4, 16),
        ("AllocGRES|ReqMem", "7696487:4|3072Mn", 4, 6),
        ("AllocGRES|ReqMem", "gpu:v100:1,gpu:k80:2|5G", 3, 5),
        ("ReqGRES|ReqMem", "gpu:v100:2|0n", 4, 0),
        ("ReqGRES|ReqMem", "gpu|", 2, 0),
        ("ReqGRES|ReqMem", "PER_JOB:gpu:3|", 3, 0),
        ("ReqTRES|AllocTRES", "cpu=1,gres/gpu=2,mem=7G|", 2, 7),
        ("AllocGRES|AllocTRES", "gpu:4|cpu=8,mem=1G,node=2", 4, 1),
        ("ReqTRES|AllocTRES", "cpu=1,mem=7G|cpu=8,mem=9G", 0, 9),
    ],
)
@pytest.mark.parametrize("delimiter", ["|", ","])
def test_older_columns_give_what_alloctres_lacks(
    columns, cells, gpus, memory_gib, delimiter, read_text
):
    lines = [f"JobID|Submit|Elapsed|NCPUS|NNodes|{columns}", f"1|1767603600|01:00|8|2|{cells}"]
    table = read_text(*(line.replace("|", delimiter) for line in lines)).table
    assert table.loc[0, ["cores", "gpus", "memory_gib"]].tolist() == [8, gpus, memory_gib]


def test_resources_never_vanish_into_a_name(read_text):
    log = read_text(HEADER + "|Comment", row(Comment=""), row(AllocTRES="cpu=8|gres/gpu=2|x"))
    assert log.skipped == {BROKEN: [3]}


def test_a_failed_meter_gives_no_energy(read_text):
    lines = [
        f"{n}|1767603600|01:00|1|{joules}"
        for n, joules in enumerate(["5,000", 0, "n/a", 2**64 - 2])
    ]
    table = read_text("JobID|Submit|Elapsed|NCPUS|ConsumedEnergyRaw", *lines).table
    assert table["energy_j"].fillna(-1).tolist() == [5000, -1, -1, -1]


def test_every_other_row_is_reported_by_line(read_text):
    log = read_text(
        HEADER,
        row(JobID="11.batch"),
        row(JobID="12_[1-9%2]", Start="Unknown"),
        row(End="Unknown"),
        row(Elapsed="00:00:00"),
        row(AllocTRES=""),
        row(Submit="01/05/2026 09:00"),
        "13|cut short",
        row(JobID="14"),
    )
    assert log.table["source_id"].tolist() == ["14"]
    assert log.skipped == {
        "a step of a job": [2],
        "never started": [3],
        "is over, but has no end time": [4],
        "ran for no time": [5],
        "had no cores": [6],
        "Submit is not written like 2026-03-02T08:00:00, which SLURM_TIME_FORMAT=standard gives": [
            7
        ],
        BROKEN: [8],
    }


def test_a_pipe_in_a_command_does_not_shift_the_row(read_text):
    log = read_text(HEADER + "|SubmitLine", row(SubmitLine="sbatch --wrap 'a | b\nc'"))
    assert log.table.loc[0, ["name", "account"]].tolist() == ["fit", "007"]
    assert log.skipped == {BROKEN: [3]}


def test_a_row_with_two_readings_is_reported_and_not_guessed(read_text):
    log = read_text(
        "JobID|Submit|Elapsed|NCPUS|JobName|Account|Comment",
        "1|1767603600|01:00|1|a|lab|c",
        "2|1767603600|01:00|1|a|b|lab|c",
    )
    assert log.skipped == {BROKEN: [3]}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["JobID    JobName  AllocCPUS", "-------- -------- ---", "11  fit  8"], "plain sacct"),
        (["JobID|Submit|Elapsed|NCPUS", "JobID|JobName"], "needs Submit"),
        (["User  JobID  Submit", "----- ------ ------"], "plain sacct"),
        (["JobID|JobName|AllocCPUS", "11|fit|8"], "needs Submit"),
        (["JobID|Submit|Elapsed|ReqTRES", "11|1767603600|01:00|cpu=1"], "needs AllocTRES"),
    ],
)
def test_a_dump_that_cannot_be_replayed_gets_the_right_command(lines, cause, read_text):
    with pytest.raises(InputError, match=f"{cause}.*{SACCT_COMMAND}"):
        read_text(*lines)
