"""Asking each run's policy for its caps, at the right times, and applying the downgrade guard."""

from collections.abc import Iterator

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_BARRED_CALLS, MAX_BARRED_DAYS
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster, Profiles
from joulie_repro.sim.observer import Observer
from joulie_repro.sim.policies import Policy, State
from joulie_repro.sim.timing import multiple_after, multiple_from

ALWAYS_ASK = -1.0  # the `steady_up_to` of a user's policy, which may follow the time of day
_SECONDS_PER_DAY = 86_400
_SHARE_WORTH_A_CALL = 0.3  # of the runs whose policy is still to be asked
_LONGEST_PAUSE = 3  # steps of the clock


class Controller:
    """A policy is due at time 0 and at every multiple of `queue_interval_s`."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._observer = Observer(cluster)
        run_count = cluster.batch.run_count
        self.next_s = np.zeros(run_count)  # when each run's policy is due
        self._events_when_asked = np.full(run_count, -1)
        self._barred_calls = np.zeros(run_count, dtype=int)
        self._runs_worth_a_call = 0.0
        self._steps_since_call = 0

    def decide(self) -> Iterator[Profiles]:
        """What the nodes are to be set to, in the runs whose policy is due."""
        cluster, batch = self._cluster, self._cluster.batch
        due = ragged.positions(self.next_s <= cluster.instant_end_s)
        if not due.size:
            self._steps_since_call += 1
            return
        self._steps_since_call = 0
        self.next_s[due] = np.inf
        due = due[~cluster.has_ended(due)]
        for number, policy in enumerate(batch.policies):
            runs = due[batch.runs.policy[due] == number]
            if runs.size:
                state = self._observer.state(runs)
                profiles = self._profiles(runs, policy, state)
                self.next_s[runs] = self._next_due_s(policy, profiles, state)
                yield profiles
        self._runs_worth_a_call = _SHARE_WORTH_A_CALL * np.count_nonzero(self.next_s < np.inf)

    def pausing(self, next_s: Floats) -> Ints:
        """The runs that should not yet go on to their next instant, at which their policy is due.

        Asking a policy costs nearly as much for one run as for many, so they wait a few steps for
        more to be due. Their clocks stand still meanwhile, so this changes no result.
        """
        if self._runs_worth_a_call <= 1 or self._steps_since_call >= _LONGEST_PAUSE:
            return ragged.EMPTY
        due = ragged.positions((self.next_s <= next_s) & (next_s < np.inf))
        return due if due.size < self._runs_worth_a_call else ragged.EMPTY

    def _profiles(self, runs: Ints, policy: Policy, state: State) -> Profiles:
        cpu_cap, gpu_cap, eco = ask(policy, state)
        capped = np.where(eco, ~self._is_guarded(state), (cpu_cap < 1) | (gpu_cap < 1))
        cpu_cap, gpu_cap = np.where(capped, cpu_cap, 1), np.where(capped, gpu_cap, 1)
        return Profiles(runs, eco, capped, cpu_cap, gpu_cap)

    def _is_guarded(self, state: State) -> Bools:
        """The downgrade guard: an eco node is not capped while a performance job runs on it."""
        return state.performance_jobs > 0

    def _next_due_s(self, policy: Policy, profiles: Profiles, state: State) -> Floats:
        """The next multiple of the interval at which the answer could be different."""
        runs, interval_s = profiles.runs, state.settings.queue_interval_s
        next_s = multiple_after(state.now_s, interval_s)
        if self._cluster.batch.runs.steady_up_to[runs[0]] == ALWAYS_ASK:
            self._refuse_barred_jobs(runs, policy, state)
            return next_s
        # The rest only saves time. A built-in policy's answer can change only after a job has come
        # or gone, and only once there are too many performance jobs for its first answer. So it is
        # next asked when both may hold. A time of 0 means that one may hold already.
        change_s = np.maximum(self._next_event_s(runs), self._outgrown_s(profiles, state))
        return np.maximum(next_s, multiple_from(change_s, interval_s))

    def _next_event_s(self, runs: Ints) -> Floats:
        """The earliest time at which a job may arrive, start or finish."""
        cluster = self._cluster
        events = (cluster.started_count + cluster.finished_count)[runs]
        # After a finish or a new answer, waiting jobs may start in this very instant.
        is_quiet = events == self._events_when_asked[runs]
        self._events_when_asked[runs] = events
        next_s = np.minimum(cluster.arrivals.next_s, cluster.finishes.next_s())[runs]
        return np.where(is_quiet, next_s, 0)

    def _outgrown_s(self, profiles: Profiles, state: State) -> Floats:
        """The earliest time at which enough jobs have arrived to change the first answer."""
        cluster, batch, runs = self._cluster, self._cluster.batch, profiles.runs
        unfinished = state.running_performance + state.waiting_performance
        headroom = batch.runs.steady_up_to[runs] - unfinished
        one_too_many = cluster.arrivals.next_job[runs] + np.maximum(0, headroom)
        will_arrive = one_too_many < batch.first_job[runs] + batch.job_count[runs]
        outgrown_s = np.full(runs.size, np.inf)
        outgrown_s[will_arrive] = batch.jobs.submit_s[one_too_many[will_arrive].astype(int)]
        is_guarding = (profiles.eco & ~profiles.capped).any(axis=1)
        return np.where(is_guarding | (headroom < 0), 0, outgrown_s)

    def _refuse_barred_jobs(self, runs: Ints, policy: Policy, state: State) -> None:
        """Stop a run in which jobs have long been waiting beside an empty cluster."""
        cluster, batch = self._cluster, self._cluster.batch
        is_empty = (cluster.started_count == cluster.finished_count)[runs]
        is_barred = is_empty & (state.waiting > 0) & (cluster.arrivals.next_s[runs] == np.inf)
        self._barred_calls[runs] = calls = np.where(is_barred, self._barred_calls[runs] + 1, 0)
        days = (calls - 1) * state.settings.queue_interval_s * state.time_scale / _SECONDS_PER_DAY
        for row in ragged.positions((days > MAX_BARRED_DAYS) | (calls > MAX_BARRED_CALLS)):
            waiting = (batch.run_of_job == runs[row]) & (cluster.start_s == np.inf)
            raise InputError(
                f"the policy {policy.name!r} bars job {batch.jobs.number[waiting][0]}, which has "
                f"waited beside an empty cluster for {days[row]:.3g} days; a performance job takes "
                "no eco node, so leave enough nodes of its kind not eco"
            )


def ask(policy: Policy, state: State) -> tuple[Floats, Floats, Bools]:
    """A policy's CPU caps, GPU caps and eco nodes, each as `[run, node]`."""
    caps, shape = policy.decide(state), state.rank.shape
    return (
        np.full(shape, caps.cpu, float),
        np.full(shape, caps.gpu, float),
        np.full(shape, caps.eco),
    )
