import json

import pytest
from support import DATA

from joulie_repro.errors import InputError
from joulie_repro.workload.logs import read_jobs

AFFINITY = DATA / "faults" / "affinity.jsonl"
PROFILE = ["cpu_util", "gpu_util", "memory_intensity", "io_intensity", "feed_intensity"]


def record(requests, work, **others):
    return json.dumps({"type": "job", "podTemplate": {"requests": requests}, "work": work} | others)


def test_work_becomes_seconds_and_omitted_figures_are_joulies_defaults(read_text):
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
        "cpu_util": 0.65,
        "gpu_util": 0.5,
        "memory_intensity": 0.45,
        "io_intensity": 0.1,
        "feed_intensity": 0.25,
        "source_id": "a",
    }


def test_gang_pods_are_counted_and_their_kind_is_left_to_be_assumed(read_text):
    pod = record({"cpu": "1"}, {"cpuUnits": 9}, gang=True, workloadType="distributed_training")
    log = read_text('{"type": "workload", "gang": true}', pod, pod)
    assert "2 gang pods are read as separate jobs" in log.notes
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
        record({"cpu": "1"}, {"cpuUnits": 9}, type="Job"),
    )
    assert list(log.skipped.values()) == [[2], [3], [4], [5], [6], [7]]
    assert log.skipped["no podTemplate"] == [6]


def test_a_job_that_is_not_valid_json_is_refused(read_text):
    line = record({"cpu": "1"}, {"cpuUnits": 9})
    with pytest.raises(InputError, match="line 2 is not valid JSON"):
        read_text(line, line[:-1])


def test_a_trace_with_no_classes_or_profiles_leaves_nothing_to_chance():
    table = read_jobs(AFFINITY).table
    assert table["performance"].tolist() == [True, False]
    assert table[PROFILE].to_numpy().tolist() == [
        [0.65, 0.8, 0.45, 0.1, 0.45],
        [0.5, 0, 0.45, 0.1, 0],
    ]


@pytest.mark.parametrize(
    ("classes", "profile"),
    [
        ({"cpu": "cpu.compute_bound", "gpu": "gpu.compute_bound"}, [0.95, 0.95, 0.45, 0.1, 0.45]),
        ({"cpu": "cpu.memory_bound"}, [0.6, 0.8, 0.85, 0.1, 0.45]),
        ({"cpu": "cpu.io_bound"}, [0.2, 0.8, 0.2, 0.85, 0.45]),
        ({"cpu": "cpu.io_bound", "gpu": "gpu.bandwidth_bound"}, [0.2, 0.7, 0.85, 0.85, 0.45]),
    ],
)
def test_the_default_profile_follows_the_class(classes, profile, read_text):
    line = record({"cpu": 1, "nvidia.com/gpu": 1}, {"cpuUnits": 9}, workloadClass=classes)
    assert read_text(line).table.loc[0, PROFILE].tolist() == profile


@pytest.mark.parametrize(
    ("terms", "performance"),
    [
        ([[("In", ["performance"])]], True),
        ([[("In", ["performance", "eco"])]], False),
        ([[("In", ["eco"])]], False),
        ([[("NotIn", ["eco", "performance"])]], False),
        ([[("Exists", []), ("NotIn", ["eco"])]], True),
        ([[("NotIn", ["eco"])], [("Exists", [])]], False),
    ],
)
def test_a_performance_job_may_run_on_performance_nodes_alone(terms, performance, read_text):
    key = "joulie.io/power-profile"
    rules = [[{"key": key, "operator": op, "values": values} for op, values in t] for t in terms]
    required = {"nodeSelectorTerms": [{"matchExpressions": term} for term in rules]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    line = record({}, {"cpuUnits": 9}, podTemplate={"requests": {"cpu": 1}, "affinity": affinity})
    assert read_text(line).table["performance"].item() is performance


def test_the_base_speed_divides_all_work(read_text):
    stated = read_text("# base_speed_per_core=8", AFFINITY.read_text())
    for log in (stated, read_jobs(AFFINITY, base_speed_per_core=8)):
        assert log.table.loc[0, ["cpu_s", "gpu_s"]].tolist() == [600 / 2 / 8, 900 / 8]
        assert (log.skipped, log.notes) == ({}, ())
    assert "# base_speed_per_core=" in read_jobs(AFFINITY).summary()
    with pytest.raises(InputError, match="write it like base_speed_per_core=8"):
        read_jobs(AFFINITY, base_speed_per_core=0)


def test_a_repeated_record_is_one_job(read_text):
    assert len(read_text(*[AFFINITY.read_text()] * 2).table) == 2
