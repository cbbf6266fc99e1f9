"""What scheduling leaves behind. Energy and every other result are read from this alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.journal import NodeStates, Speeds
from joulie_repro.sim.record import Record
from joulie_repro.sim.resources import CORES, GPUS, UNITS_PER_CORE, UNITS_PER_GPU

_ALLOCATIONS_PER_LOG = 20_000  # few enough for the meter's arrays to stay in the processor's cache


@dataclass(frozen=True)
class JobTimes(Record):
    """On the exact clock, `seen_s` equals `start_s`, and `freed_s` equals `end_s`."""

    start_s: Floats
    seen_s: Floats  # when the job begins to count in its nodes' load
    cpu_end_s: Floats
    gpu_end_s: Floats
    freed_s: Floats  # when it gives its nodes back
    end_s: Floats


@dataclass(frozen=True)
class Allocations(Record):
    """What each job holds on each of its nodes."""

    job: Ints
    node: Ints
    cores: Floats
    gpus: Floats


@dataclass(frozen=True)
class Stints(Allocations):
    """An allocation has a new stint whenever its job's caps or speeds change. Most have one."""

    start_s: Floats
    cpu_end_s: Floats  # when the stint or the CPU part ends, whichever comes first
    gpu_end_s: Floats
    cpu_speed: Floats
    gpu_speed: Floats


@dataclass(frozen=True)
class Log:
    """The schedule of some consecutive runs of a batch. Every record is ordered by run."""

    batch: Batch
    runs: range
    jobs: slice  # these runs' jobs
    nodes: slice  # these runs' nodes
    times: JobTimes  # of all the batch's jobs
    allocations: Allocations
    stints: Stints
    node_states: NodeStates


def read_logs(cluster: Cluster, times: JobTimes) -> Iterator[Log]:
    """The logs of a finished batch, a few runs at a time."""
    batch, journal = cluster.batch, cluster.journal
    earlier_speeds, node_states = journal.earlier_speeds(), journal.node_states()
    every_job, for_ever = np.arange(batch.run_of_job.size), np.full(batch.run_of_job.size, np.inf)
    last_speeds = Speeds(every_job, for_ever, cluster.cpu_speed, cluster.gpu_speed)
    allocations = Allocations(
        job=batch.job_of_allocation,
        node=cluster.node,
        cores=cluster.held[CORES] / UNITS_PER_CORE,
        gpus=batch.held(GPUS) / UNITS_PER_GPU,
    )
    step = 1 + _ALLOCATIONS_PER_LOG * batch.run_count // allocations.job.size
    for first_run in range(0, batch.run_count, step):
        runs = range(first_run, min(first_run + step, batch.run_count))
        jobs = _rows_within(batch.run_of_job, runs)
        nodes = slice(runs.start * batch.nodes_per_run, runs.stop * batch.nodes_per_run)
        earlier = earlier_speeds[_rows_within(earlier_speeds.job, jobs)]
        speeds = Speeds.join([earlier, last_speeds[jobs]])
        yield Log(
            batch,
            runs,
            jobs,
            nodes,
            times,
            allocations[_rows_within(allocations.job, jobs)],
            _stints(batch, allocations, times, speeds[speeds.job.argsort(kind="stable")]),
            node_states[_rows_within(node_states.node, nodes)],
        )


def _rows_within(numbers: Ints, wanted: slice | range) -> slice:
    """The rows of a sorted array whose numbers are in a range."""
    return slice(*numbers.searchsorted([wanted.start, wanted.stop]))


def _stints(batch: Batch, allocations: Allocations, times: JobTimes, speeds: Speeds) -> Stints:
    job, width = speeds.job, batch.jobs.width[speeds.job]
    start_s = np.maximum(ragged.previous_time(speeds.until_s, job), times.seen_s[job])
    until_s = np.maximum(speeds.until_s, start_s)
    by_speeds_row = {
        "start_s": start_s,
        "cpu_end_s": times.cpu_end_s[job].clip(start_s, until_s),
        "gpu_end_s": times.gpu_end_s[job].clip(start_s, until_s),
        "cpu_speed": speeds.cpu,
        "gpu_speed": speeds.gpu,
    }
    speeds_row = ragged.groups(width)
    by_allocation = {name: values[speeds_row] for name, values in by_speeds_row.items()}
    return Stints(**vars(allocations[batch.allocations_of(job)]), **by_allocation)
