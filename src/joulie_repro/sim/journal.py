"""The changes that the cluster notes as they happen, for the log."""

from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.record import Record


@dataclass(frozen=True)
class Speeds(Record):
    """The speeds that a job's CPU part and GPU part had until some time. Full speed is 1."""

    job: Ints
    until_s: Floats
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
    def __init__(self) -> None:
        self._speeds = [Speeds(ragged.EMPTY, *np.empty((3, 0)))]
        self._node_states: list[NodeStates] = []

    def note_speeds(self, speeds: Speeds) -> None:
        self._speeds.append(speeds)

    def note_nodes(self, states: NodeStates) -> None:
        self._node_states.append(states)

    def earlier_speeds(self) -> Speeds:
        """The speeds that jobs had before each change, by job and then by time."""
        speeds = Speeds.join(self._speeds)
        return speeds[speeds.job.argsort(kind="stable")]

    def node_states(self) -> NodeStates:
        """The nodes' states, by node and then by time."""
        states = NodeStates.join(self._node_states)
        return states[states.node.argsort(kind="stable")]
