"""The engine: schedule a batch of runs, then meter it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from joulie_repro.sim.batch import Batch
from joulie_repro.sim.clock import run_exact_clock
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.log import JobTimes, Log
from joulie_repro.sim.meter import Meter, Reading
from joulie_repro.sim.power import PowerModel
from joulie_repro.sim.queue import Queue
from joulie_repro.sim.rules.base import Rule

RuleMaker = Callable[[Cluster], Rule]
_ALLOCATIONS_PER_READING = 20_000  # few enough for the meter's arrays to stay in cache


@dataclass(frozen=True)
class Engine:
    """The parts that all runs of a batch have in common."""

    model: Callable[[Batch], PowerModel]
    rules: Sequence[RuleMaker]
    meter: Meter
    clock: Callable[[Cluster, Queue], JobTimes] = run_exact_clock
    queue: Callable[[Cluster], Queue] = Queue

    def run(self, batch: Batch) -> Iterator[Reading]:
        """The results of the batch, a few runs at a time."""
        model = self.model(batch)
        log = self.schedule(batch, model)
        runs_at_once = 1 + _ALLOCATIONS_PER_READING * batch.runs.size // log.allocations.job.size
        step = runs_at_once * batch.nodes_per_run
        for first in range(0, len(log.nodes), step):
            some = log.of_nodes(log.nodes[first : first + step])
            yield self.meter.read(batch, some, model.power(some))

    def schedule(self, batch: Batch, model: PowerModel) -> Log:
        cluster = Cluster(batch, model)
        cluster.rules = [rule(cluster) for rule in self.rules]
        times = self.clock(cluster, self.queue(cluster))
        if cluster.waiting.size:
            raise RuntimeError("a job never started; `sim.fit` should have refused it")
        return cluster.journal.close(times, cluster.node)
