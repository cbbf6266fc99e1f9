"""A long queue is not looked through at every event. That must not change who starts when."""

import heapq

import numpy as np
import pytest
from support import by_job, cluster, job, node, replay

from joulie_repro.sim import backfill, queue


def skip_queue_by_hand(jobs, cores):
    """On one node: at every event, try every waiting job in order."""
    start_s, waiting, running = {}, [], []
    arrivals = list(enumerate(jobs))[::-1]
    while arrivals or waiting:
        now_s = min([*(end for end, _ in running[:1]), *(j["submit_s"] for _, j in arrivals[-1:])])
        while running and running[0][0] <= now_s:
            cores += heapq.heappop(running)[1]
        while arrivals and arrivals[-1][1]["submit_s"] <= now_s:
            waiting.append(arrivals.pop())
        for number, one in list(waiting):
            if one["cores"] <= cores:
                cores -= one["cores"]
                start_s[number] = now_s
                heapq.heappush(running, (now_s + one["cpu_s"], one["cores"]))
                waiting.remove((number, one))
    return [start_s[number] for number in range(len(jobs))]


def arrays(count, seed=0):
    """Three job arrays whose tasks are mixed, submitted in two bursts."""
    random = np.random.default_rng(seed)
    return [
        job(
            10 * random.integers(1, 4),
            cores=random.choice([1, 2, 7]),
            submit_s=20 * (3 * i > count),
        )
        for i in range(count)
    ]


@pytest.mark.parametrize("cores", [9, 100])
def test_mixed_job_arrays_start_in_the_order_of_the_plain_rule(cores):
    jobs = arrays(400)
    details = replay(cluster(node(cores=cores), queue="skip"), jobs)
    assert by_job(details, "start_s") == skip_queue_by_hand(jobs, cores)


@pytest.mark.parametrize("name", ["skip", "backfill"])
def test_the_jobs_looked_at_grow_no_faster_than_the_array(name, monkeypatch):
    looked_at = []
    for kind, method in ((queue.SkipQueue, "_may_fit"), (backfill.BackfillQueue, "_within_limits")):
        original = getattr(kind, method)

        def counting(self, jobs, *others, original=original):
            looked_at.append(jobs.size)
            return original(self, jobs, *others)

        monkeypatch.setattr(kind, method, counting)

    def work(count):
        looked_at.clear()
        replay(cluster(node(cores=16), queue=name, backfill_depth=20), arrays(count))
        return sum(looked_at)

    assert 0 < work(1200) < 6 * work(300)
