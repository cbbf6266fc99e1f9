"""The exact clock."""

import numpy as np

from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.log import JobTimes
from joulie_repro.sim.queue import Queue


def run_exact_clock(cluster: Cluster, queue: Queue) -> JobTimes:
    """Take every run from one of its own instants to the next, until nothing is left to decide.

    A finish is such an instant only if something depends on it. Otherwise the job is removed at
    the next instant, and its finish time is already known.
    """
    arrivals = cluster.arrivals
    watch_finishes = any(rule.watches_finishes for rule in cluster.rules)
    while True:
        cluster.finish(cluster.instant_end_s)
        for rule in cluster.rules:
            rule.before_placing()
        queue.start_jobs(arrivals.pop(cluster.instant_end_s))

        next_s = arrivals.next_s.copy()
        for rule in cluster.rules:
            rule.after_placing(next_s)
        if watch_finishes or cluster.waiting.size:
            watched = watch_finishes or cluster.waiting_count() > 0
            np.minimum(next_s, cluster.finishes.next_s(), out=next_s, where=watched)
        continuing = next_s < np.inf
        if not np.count_nonzero(continuing):
            break
        cluster.work_s = np.where(continuing, next_s, cluster.now_s)
        cluster.set_time(cluster.work_s)

    end_s = np.maximum(cluster.cpu_end_s, cluster.gpu_end_s)
    return JobTimes(
        start_s=cluster.start_s,
        seen_s=cluster.start_s,
        cpu_end_s=cluster.cpu_end_s,
        gpu_end_s=cluster.gpu_end_s,
        freed_s=end_s,
        end_s=end_s,
    )
