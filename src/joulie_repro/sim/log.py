"""What scheduling leaves behind. Energy and every metric read only this."""

from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import NONE, Floats, Ints, group_ends
from joulie_repro.sim.batch import CORES, GPUS, Batch
from joulie_repro.sim.record import Record
from joulie_repro.sim.timing import just_after


@dataclass(frozen=True)
class JobTimes(Record):
    """On the exact clock a job is seen as it starts, and frees its nodes as it ends."""

    start_s: Floats
    seen_s: Floats  # when it begins to count in its nodes' load
    cpu_end_s: Floats
    gpu_end_s: Floats
    freed_s: Floats
    end_s: Floats


@dataclass(frozen=True)
class Allocations(JobTimes):
    """Each job's share of each of its nodes."""

    job: Ints
    node: Ints
    cores: Floats
    gpus: Floats


@dataclass(frozen=True)
class GpuStints(Record):
    """The stretches of time in which an allocation's GPUs work at one speed."""

    job: Ints
    node: Ints
    gpus: Floats
    start_s: Floats
    end_s: Floats
    speed: Floats


@dataclass(frozen=True)
class Switches(Record):
    """The moments at which a state of a node, off at first, is switched on or off."""

    node: Ints
    time_s: Floats


@dataclass(frozen=True)
class _SpeedChanges(Record):
    job: Ints
    time_s: Floats
    speed: Floats


@dataclass(frozen=True)
class Log:
    """The schedule of some consecutive runs. Every record is ordered by run."""

    nodes: range
    allocations: Allocations
    gpu_stints: GpuStints
    cap_switches: Switches
    sleep_switches: Switches

    def of_nodes(self, nodes: range) -> "Log":
        """The log of the runs that have these nodes."""

        def rows(node: Ints) -> slice:
            # Ordered by run is ordered enough to search for the edges of runs.
            return slice(*node.searchsorted([nodes.start, nodes.stop]))

        return Log(
            nodes,
            self.allocations[rows(self.allocations.node)],
            self.gpu_stints[rows(self.gpu_stints.node)],
            self.cap_switches[rows(self.cap_switches.node)],
            self.sleep_switches[rows(self.sleep_switches.node)],
        )


class Journal:
    """Collects changes as they happen, and closes as a `Log`."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.first_gpu_speed = np.ones(batch.run_of_job.size)
        self._speed_changes: list[_SpeedChanges] = []
        none = Switches(NONE, np.empty(0))
        self._cap_switches, self._sleep_switches = [none], [none]

    def change_gpu_speed(self, jobs: Ints, time_s: Floats, speed: Floats) -> None:
        (gpu_jobs,) = self._batch.jobs.gpu_s[jobs].nonzero()
        self._speed_changes.append(_SpeedChanges(jobs, time_s, speed)[gpu_jobs])

    def switch_caps(self, nodes: Ints, now_s: Floats) -> None:
        self._cap_switches.append(self._switches(nodes, now_s))

    def switch_sleep(self, nodes: Ints, now_s: Floats) -> None:
        self._sleep_switches.append(self._switches(nodes, now_s))

    def close(self, times: JobTimes, node: Ints) -> Log:
        batch = self._batch
        job = batch.job_of_allocation
        cores, gpus = batch.shares(CORES) / 100, batch.shares(GPUS).astype(float)
        shared = times[job] if batch.has_wide_jobs else times
        allocations = Allocations(**vars(shared), job=job, node=node, cores=cores, gpus=gpus)
        return Log(
            range(batch.nodes.family.size),
            allocations,
            self._gpu_stints(times, allocations),
            self._until_emptied(_by_node(self._cap_switches), times),
            _by_node(self._sleep_switches),
        )

    def _switches(self, nodes: Ints, now_s: Floats) -> Switches:
        return Switches(nodes, now_s[nodes // self._batch.nodes_per_run])

    def _until_emptied(self, switches: Switches, times: JobTimes) -> Switches:
        """The controller stops with the run's last job."""
        emptied_s = just_after(np.maximum.reduceat(times.freed_s, self._batch.first_job))
        run = switches.node // self._batch.nodes_per_run
        return switches[np.flatnonzero(switches.time_s <= emptied_s[run])]

    def _gpu_stints(self, times: JobTimes, allocations: Allocations) -> GpuStints:
        """A stint lasts from one change of a job's speed to the next, within its GPU part."""
        batch = self._batch
        (job,) = batch.jobs.gpu_s.nonzero()
        first = _SpeedChanges(job, times.seen_s[job], self.first_gpu_speed[job])
        changes = _SpeedChanges.join([first, *self._speed_changes])
        changes = changes[changes.job.argsort(kind="stable")]
        job = changes.job

        start_s = changes.time_s.clip(times.seen_s[job], times.gpu_end_s[job])
        end_s = np.where(group_ends(job), times.gpu_end_s[job], np.roll(start_s, -1))

        shares = batch.allocations_of(job)
        width = batch.jobs.width[job]
        return GpuStints(
            job=allocations.job[shares],
            node=allocations.node[shares],
            gpus=allocations.gpus[shares],
            start_s=start_s.repeat(width),
            end_s=end_s.repeat(width),
            speed=changes.speed.repeat(width),
        )


def _by_node(parts: list[Switches]) -> Switches:
    switches = Switches.join(parts)
    return switches[switches.node.argsort(kind="stable")]
