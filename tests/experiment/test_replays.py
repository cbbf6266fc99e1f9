"""Real logs, on clusters of their size."""

import numpy as np
import pytest
from support import cluster, gpu_node, node, reference_file

from joulie_repro import read_jobs, simulate

FIRST_JOBS = 3000


@pytest.mark.parametrize(
    ("file", "groups"),
    [
        ("NASA-iPSC-1993-3.1-cln.swf.gz", [node(count=128, cores=1)]),
        ("KTH-SP2.swf.gz", [node(count=100, cores=1)]),
        # It states no size. Its peak use is 1,268 cores and two GPUs, at most 12 cores to a node.
        ("sacct-xdmod.txt.gz", [node(count=105, cores=12), gpu_node(cores=12)]),
    ],
    ids=["NASA", "KTH", "XDMoD"],
)
def test_a_log_replays_to_its_last_job(file, groups):
    jobs = read_jobs(reference_file(f"logs/{file}")).table
    if ".swf" in file:
        jobs = jobs.head(FIRST_JOBS)
    runs = simulate(cluster(*groups), jobs=jobs, seeds=1, baselines="A,B,C,D", workers=1)
    assert runs["finished_jobs"].tolist() == [len(jobs)] * 4
    assert np.allclose(runs["core_hours"], jobs["cores"] @ jobs["cpu_s"] / 3600)
    assert np.allclose(runs["gpu_hours"], jobs["gpus"] @ jobs["gpu_s"] / 3600)
    assert (runs["wall_s"] >= (jobs["submit_s"] + jobs["cpu_s"]).max()).all()
