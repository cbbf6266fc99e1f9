"""The changes that the cluster notes as they happen, for the log."""

from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.record import Record


@dataclass(frozen=True)
class Speeds(Record):
    """The speed of a job's CPU part and GPU part, from some time on. Full speed is 1."""

    job: Ints
    time_s: Floats
    cpu: Floats
    gpu: Floats


@dataclass(frozen=True)
class NodeStates(Record):
    """A node's caps, and whether it sleeps, from some time on. Every node has a row at time 0."""

    node: Ints
    time_s: Floats
    capped: Bools
    cpu_cap: Floats
    gpu_cap: Floats
    asleep: Bools


class Journal:
    def __init__(self, batch: Batch) -> None:
        job = np.arange(batch.run_of_job.size)
        self.first_speeds = Speeds(job, *np.zeros((3, job.size)))
        self._later_speeds = [self.first_speeds[ragged.EMPTY]]
        self._node_states: list[NodeStates] = []

    def note_first_speeds(self, jobs: Ints, cpu: Floats, gpu: Floats) -> None:
        self.first_speeds.cpu[jobs], self.first_speeds.gpu[jobs] = cpu, gpu

    def note_speeds(self, speeds: Speeds) -> None:
        self._later_speeds.append(speeds)

    def note_nodes(self, states: NodeStates) -> None:
        self._node_states.append(states)

    def later_speeds(self) -> Speeds:
        """The changes of speed, by job and then by time."""
        speeds = Speeds.join(self._later_speeds)
        return speeds[speeds.job.argsort(kind="stable")]

    def node_states(self) -> NodeStates:
        """The nodes' states, by node and then by time."""
        states = NodeStates.join(self._node_states)
        return states[states.node.argsort(kind="stable")]
