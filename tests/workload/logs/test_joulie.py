import json

import pytest

from joulie_repro.errors import InputError


def record(requests, work, **others):
    return json.dumps({"type": "job", "podTemplate": {"requests": requests}, "work": work} | others)


def test_work_becomes_seconds_and_omitted_figures_are_zero(read_text):
    line = record(
        {"cpu": "500m", "memory": "1536Mi", "amd.com/gpu": "2"},
        {"cpuUnits": 100, "gpuUnits": 600},
        jobId="a",
        workloadType="debug_eval",
        intentClass="performance",
        workloadProfile={"gpuUtilization": 0.5, "cpuFeedIntensityGpu": 0.25},
    )
    assert read_text(line).table.iloc[0].to_dict() == {
        "job": 1,
        "submit_s": 0,
        "kind": "debug_eval",
        "performance": True,
        "cores": 0.5,
        "gpus": 2,
        "memory_gib": 1.5,
        "cpu_s": 200,
        "gpu_s": 300,
        "cpu_util": 0,
        "gpu_util": 0.5,
        "memory_intensity": 0,
        "io_intensity": 0,
        "feed_intensity": 0.25,
        "source_id": "a",
    }


def test_gang_pods_are_counted_and_their_kind_is_left_to_be_assumed(read_text):
    pod = record({"cpu": "1"}, {"cpuUnits": 9}, gang=True, workloadType="distributed_training")
    log = read_text('{"type": "workload", "gang": true}', pod, pod)
    assert log.notes == ("2 gang pods are read as separate jobs",)
    assert log.skipped == {"not a job record": [1]}
    assert "kind" not in log.table


def test_records_that_cannot_run_are_reported_by_line(read_text):
    log = read_text(
        record({"cpu": "1"}, {"cpuUnits": 9}),
        record({}, {"cpuUnits": 9}),
        record({"cpu": "1"}, {}),
        record({"cpu": "1"}, {"gpuUnits": 9}),
        record({"cpu": "many"}, {"cpuUnits": 9}),
        '{"type": "job"}',
    )
    assert list(log.skipped.values()) == [[2], [3], [4], [5], [6]]
    assert log.skipped["no podTemplate"] == [6]


def test_a_job_that_is_not_valid_json_is_refused(read_text):
    line = record({"cpu": "1"}, {"cpuUnits": 9})
    with pytest.raises(InputError, match="line 2 is not valid JSON"):
        read_text(line, line[:-1])
