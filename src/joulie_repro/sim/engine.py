"""The engine: schedule a batch of runs, and then meter the log of what happened.

One job's way from its arrival to its energy:

1. `clock.py` takes the job's run to the instant of its arrival, and calls the steps of
   `scheduler.py`.
2. `queue.py` decides when the job is tried. If it finds no room, it waits there until a job ends
   or a node stops being eco. For a job log, `backfill.py` and `reservation.py` do this instead.
3. `placement.py` chooses its nodes. `controller.py` has set their caps, as `policies.py` asked, and
   under baseline D `sleep.py` has decided which of them are awake.
4. `power.py` gives its speed under those caps, by the laws of a power model. The default laws
   are in `measured.py`. From that speed, `cluster.py` works out when it will finish.
5. When every run has ended, `log.py` makes the engine's own log. It lists where the job ran,
   from when until when and how fast.
6. `power.py` turns that into each node's watts, for each row of a `timeline.py`.
7. `meter.py` puts in the watts of sleeping nodes, multiplies all watts by the time that they
   lasted, and adds them up. Energy is counted by node and by run, and not by job.

A cap changes the schedule only through the jobs' speeds. The scheduler never needs the watts, which
is why they can be worked out afterwards, for all jobs at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from joulie_repro.sim.batch import Batch
from joulie_repro.sim.clock import run_exact_clock
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.controller import Controller
from joulie_repro.sim.log import JobTimes, read_logs
from joulie_repro.sim.meter import Meter
from joulie_repro.sim.power import Physics
from joulie_repro.sim.queue import Queue
from joulie_repro.sim.scheduler import Scheduler


@dataclass(frozen=True)
class Engine:
    """What a scenario chooses. `experiment/case.py` builds one.

    Its `physics` is a `ModelPhysics`, and its `queue` is a `SkipQueue` or a `BackfillQueue`. Only
    the as-run model sets `controller`, `clock` and `tail_s`.
    """

    physics: Callable[[Batch], Physics]
    queue: Callable[[Cluster], Queue]
    controller: Callable[[Cluster], Controller] = Controller
    clock: Callable[[Scheduler], JobTimes] = run_exact_clock
    tail_s: float = 0  # how long the emptied cluster is metered after its last job

    def run(self, batch: Batch) -> Iterator[Meter]:
        """The results of the batch, a few runs at a time."""
        cluster, physics = Cluster(batch), self.physics(batch)
        scheduler = Scheduler(cluster, physics, self.controller(cluster), self.queue(cluster))
        times = self.clock(scheduler)
        if np.any(cluster.started_count < batch.job_count):
            raise RuntimeError("a job never started, though it fits the empty cluster")
        for log in read_logs(cluster, times):
            yield Meter(log, physics.power(log), self.tail_s)
