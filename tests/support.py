"""What several test files share."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from joulie_repro import load_scenario, simulate_in_detail

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
# Other people's logs and Joulie's own workloads are not ours to ship.
REFERENCE_DATA = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "joulie_repro"]
JOULES_PER_KWH = 3.6e6


def reference_file(name):
    """A file of the reference data. The test skips where that is absent."""
    path = REFERENCE_DATA / name
    if not path.exists():
        pytest.skip(f"needs the reference file {name}")
    return path


def node(name="node", **keys):
    """A group of 10-core nodes that draw 100 W idle and 300 W busy, in a straight line."""
    return {"name": name, "cpu": "linear", "cores": 10} | keys


def gpu_node(name="gpu", **keys):
    """The same with two GPUs, each of which draws 50 + 400·load² W."""
    return node(name, gpu="square", gpus=2) | keys


def cluster(*groups, **keys):
    """A scenario whose results can be worked by hand."""
    return {
        "model": "power-limit",
        "nodes": list(groups) or [node()],
        "cpus": {"linear": {"idle_w": 100, "peak_w": 300, "alpha": 1, "beta": 1}},
        "gpus": {"square": {"idle_w": 50, "peak_w": 450, "min_cap_w": 90, "gamma": 2}},
    } | keys


def job(cpu_s=100, **columns):
    """An ordinary job that arrives at once, and keeps one whole node's cores fully busy."""
    usual = {"submit_s": 0, "cores": 10, "cpu_util": 1, "gpu_util": 1, "performance": False}
    return usual | {"cpu_s": cpu_s} | columns


def replay(scenario, jobs, baselines="A", seeds=1, **options):
    """The details of running these jobs under the scenario's own model and time scale."""
    kept = load_scenario(scenario).model_dump(include={"model", "time_scale"})
    settings = kept | options.pop("settings", {})
    table = pd.DataFrame(jobs)
    return simulate_in_detail(
        scenario, jobs=table, baselines=baselines, seeds=seeds, settings=settings, **options
    )


def by_job(details, column):
    """A column of one run's jobs, in the order of the job table."""
    return details.jobs.sort_values("job")[column].tolist()


def nodes_of(details):
    """The nodes of each job of one run, in the order of the job table."""
    return details.allocations.groupby("job")["node"].agg(sorted).tolist()


def joules(details, column="energy_kwh"):
    """An energy of one run."""
    return details.runs[column].item() * JOULES_PER_KWH


def switches(details):
    """One run's switches as (time, node, on), in order."""
    return sorted(details.switches[["time_s", "node", "on"]].itertuples(index=False, name=None))


def assert_same_bits(left, right):
    left, right = (table.reset_index(drop=True) for table in (left, right))
    pd.testing.assert_frame_equal(left, right, check_exact=True, check_dtype=False)


def write_scenario(path, text=""):
    """A small scenario file, followed by this text."""
    nodes = 'nodes = [{ name = "cpu", count = 3, cpu = "epyc-9655", cores = 64 }]'
    path.write_text(f"{nodes}\nworkload.jobs = 20\n{text}\n", encoding="utf-8")
    return path
