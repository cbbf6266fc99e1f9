"""The exact clock, which jumps from each event to the next."""

import numpy as np

from joulie_repro.sim.log import JobTimes
from joulie_repro.sim.scheduler import Scheduler


def run_exact_clock(scheduler: Scheduler) -> JobTimes:
    """Take every run from one of its own instants to the next, until nothing is left to decide."""
    cluster = scheduler.cluster
    while True:
        scheduler.finish_jobs(cluster.instant_end_s)
        scheduler.apply_policies()
        scheduler.start_jobs(scheduler.take_arrivals())
        scheduler.settle()

        next_s = scheduler.next_decision_s()
        goes_on = next_s < np.inf
        if not np.count_nonzero(goes_on):
            break
        goes_on[scheduler.controller.pausing(next_s)] = False  # this only saves time
        scheduler.advance(np.where(goes_on, next_s, cluster.now_s))
    scheduler.record_sleeps(before_s=next_s)  # all that are left, since that is infinite

    end_s = np.maximum(cluster.cpu_end_s, cluster.gpu_end_s)
    return JobTimes(
        start_s=cluster.start_s,
        seen_s=cluster.start_s,
        cpu_end_s=cluster.cpu_end_s,
        gpu_end_s=cluster.gpu_end_s,
        freed_s=end_s,
        end_s=end_s,
    )
