"""Joulie's synthetic workload, draw for draw, so that seed n gives the reports' jobs of seed n.

Where a job's draws start depends on every job before it. To stay in array form, we draw the job
that would start at each position of the stream, then walk from one real job to the next.
"""

from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Bools, Columns, Floats, Ints
from joulie_repro.scenario import Workload
from joulie_repro.workload.draws import Draw, Draws
from joulie_repro.workload.stream import Stream

# The first four are the kinds of `kinds.KINDS`. The rest are drawn and then discarded.
PREPROCESS, ANALYTICS, DEBUG, TRAINING, DISTRIBUTED, PARAMETER_SERVER, TUNING = range(7)
_GPU_KIND_EDGES = (0.45, 0.70, 0.84, 0.91)
_SIZE_EDGES = (0.80, 0.90, 0.97)
_SIZES = np.array([1, 2, 4, 8])
_GPU_UTIL_MEAN = np.array([0.5238, 0.50, 0.4518, 0.5899])
_GPU_UTIL_SPREAD = np.array([0.12, 0.12, 0.16, 0.16])

# By kind: (low, high) of a uniform draw.
_UNIFORM = {
    "cpu_util": np.array([(0.50, 0.75), (0.75, 0.95), (0.20, 0.40), (0.20, 0.45)]),
    "memory_intensity": np.array([(0.70, 0.92), (0.20, 0.45), (0.55, 0.85), (0.30, 0.60)]),
    "io_intensity": np.array([(0.10, 0.30), (0.05, 0.25), (0.05, 0.20), (0.05, 0.25)]),
    "feed_intensity": np.array([(0, 0), (0, 0), (0.15, 0.35), (0.25, 0.55)]),
}
# By kind: (median, sigma, low, high) of a clipped log-normal draw.
_DURATION_S = np.array(
    [(900, 0.8, 120, 28800), (1800, 0.9, 300, 86400), (206, 1, 30, 1000), (7200, 1, 900, 604800)]
)
_CORES = np.array([(4, 0.35, 1, 16), (8, 0.4, 2, 32), (2, 0.35, 1, 16), (4, 0.35, 1, 16)])
_MEMORY_GIB = np.array([(6, 0.45, 1, 64), (10, 0.5, 2, 128), (4, 0.35, 2, 32), (10, 0.35, 2, 32)])

_RATE_BY_HOUR = [0.70] * 8 + [0.95] + [1.20] * 3 + [0.85] + [1.15] * 5 + [0.85, 0.95, 1, 1, 1, 0.95]
_BURST_HOURS = (10, 11, 14, 15, 16)
_JOBS_PER_STRETCH = 1000  # keeps the tables of draws in the processor's cache
_OUTPUTS_PER_JOB = 12  # an estimate: a stretch that falls short is followed by another


def generate(workload: Workload, seed: int) -> Columns:
    """The job table's columns, with each `kind` as its position in `kinds.KINDS`."""
    stream = Stream(seed)
    arrivals = _Arrivals(workload)
    stretches = []
    missing = workload.jobs
    while True:
        draws = Draws(stream.peek(200 + _OUTPUTS_PER_JOB * min(missing, _JOBS_PER_STRETCH)))
        candidates, end = _locate_draws(draws, workload)
        start, submit_s = arrivals.walk(draws, end, missing)
        stretch = {name: draw.value[at[start]] for name, (draw, at) in candidates.items()}
        stretches.append(stretch | {"submit_s": submit_s})
        missing -= start.size
        if not missing:
            break
        stream.skip(end[start[-1]])
    drawn = {name: np.concatenate([part[name] for part in stretches]) for name in stretches[0]}
    return _job_table(drawn, workload)


def _locate_draws(draws: Draws, workload: Workload) -> tuple[dict[str, tuple[Draw, Ints]], Ints]:
    """For the job that would start at each position: where its draws lie, and where it ends."""
    located: dict[str, tuple[Draw, Ints]] = {}
    at = np.arange(draws.exhausted + 1)

    def take(name: str, draw: Draw, only: Bools | None = None) -> None:
        nonlocal at
        located[name] = draw, at
        end = draw.end.take(at)
        at = end if only is None else at + only * (end - at)

    is_gpu = draws.uniform.value < (workload.gpu_ratio or 0)
    take("gpu", draws.uniform)
    if workload.generator == "v0.0.5":
        take("performance", draws.uniform)
    tuning = np.flatnonzero(is_gpu & (draws.uniform.value.take(at) >= _GPU_KIND_EDGES[-1]))
    take("kind", draws.uniform)
    is_large = draws.uniform.value[at[tuning]] >= _SIZE_EDGES[1]
    take("size", draws.uniform, only=is_gpu)
    if workload.generator == "v0.1.0":
        take("performance", draws.uniform)
    take("cpu_util", draws.uniform)
    take("gpu_util", draws.uniform, only=is_gpu)
    take("memory_intensity", draws.uniform)
    take("io_intensity", draws.uniform)
    take("feed_intensity", draws.uniform, only=is_gpu)
    take("duration", draws.normal)
    at[tuning] = _skip_to_last_trial(draws, at[tuning], is_large)
    take("cores", draws.normal)
    take("memory", draws.normal)
    return located, at


def _skip_to_last_trial(draws: Draws, at: Ints, is_large: Bools) -> Ints:
    """A tuning job draws its number of trials, then cores and memory for each."""
    extra_trials, at = draws.below(np.where(is_large, 7, 3), at)
    for trial in range(1 + extra_trials.max(initial=0)):
        after_pair = draws.normal.end[draws.normal.end[at]]
        at = np.where(trial <= extra_trials, after_pair, at)
    return at


@dataclass(frozen=True)
class _Hour:
    day: int = -1
    burst_hour: int | None = None
    rate: float = 1.0
    end_s: float = 0.0


@dataclass
class _Arrivals:
    """A Poisson process whose rate follows the hour of the day."""

    workload: Workload
    time_s: float = 0.0
    hour: _Hour = _Hour()

    def walk(self, draws: Draws, job_end: Ints, most: int) -> tuple[Ints, Floats]:
        """Where each real job of this stretch starts, after its arrival's draws, and its time."""
        # One job at a time, on plain numbers: a memoryview hands them out faster than an array.
        gap, gap_end, end = (table.data for table in (*draws.exponential, job_end))
        exhausted, mean_gap_s = draws.exhausted, self.workload.mean_interarrival_s
        starts, times = [], []
        at, time_s, hour = 0, self.time_s, self.hour
        for _ in range(most):
            if time_s >= hour.end_s:
                hour, at = self._enter_hour(time_s, draws, at)
            start = gap_end[at]
            if end[start] == exhausted:
                break
            time_s += gap[at] * mean_gap_s / hour.rate
            at, self.hour = end[start], hour
            starts.append(start)
            times.append(time_s)
        self.time_s = time_s
        return np.array(starts), np.array(times)

    def _enter_hour(self, time_s: float, draws: Draws, at: int) -> tuple[_Hour, int]:
        hours = int(time_s // 3600)
        day, hour = divmod(hours, 24)
        burst_hour = self.hour.burst_hour
        if day != self.hour.day:
            burst_hour, at = self._draw_burst_hour(draws, at)
        rate = 2 * _RATE_BY_HOUR[hour] + 0.5 if hour == burst_hour else _RATE_BY_HOUR[hour]
        return _Hour(day, burst_hour, rate, end_s=3600.0 * (hours + 1)), at

    def _draw_burst_hour(self, draws: Draws, at: int) -> tuple[int | None, int]:
        has_burst = draws.uniform.value[at] < self.workload.burst_day_probability
        at = draws.uniform.end.item(at)
        if not has_burst:
            return None, at
        choice, end = draws.below(np.array([len(_BURST_HOURS)]), np.array([at]))
        return _BURST_HOURS[choice.item()], end.item()


def _job_table(drawn: Columns, workload: Workload) -> Columns:
    """Turn raw draws into jobs, and discard the kinds that the reports discarded."""
    drawn["is_gpu"] = drawn["gpu"] < (workload.gpu_ratio or 0)
    cpu_kind = np.where(drawn["kind"] < 0.75, PREPROCESS, ANALYTICS)
    gpu_kind = DEBUG + np.searchsorted(_GPU_KIND_EDGES, drawn["kind"], side="right")
    kind = np.where(drawn["is_gpu"], gpu_kind, cpu_kind)
    kept = np.flatnonzero(kind <= TRAINING)
    kind = kind[kept]
    drawn = {name: values[kept] for name, values in drawn.items()}
    is_gpu = drawn["is_gpu"]

    jobs: Columns = {"job": kept + 1, "submit_s": drawn["submit_s"], "kind": kind}
    favoured = (workload.generator == "v0.1.0") & ((kind == ANALYTICS) | (kind == TRAINING))
    performance_ratio = workload.performance_ratio * np.where(favoured, 3.5, 1)
    jobs["performance"] = drawn["performance"] < performance_ratio
    for name, bounds in _UNIFORM.items():
        low, high = bounds.T.take(kind, axis=1)
        jobs[name] = low + drawn[name] * (high - low)

    size = np.searchsorted(_SIZE_EDGES, drawn["size"], side="right")
    mean_util = _GPU_UTIL_MEAN[size] - 0.10 * (kind == DEBUG)
    jobs["gpus"] = is_gpu * _SIZES[size]
    jobs["gpu_util"] = is_gpu * (mean_util + (2 * drawn["gpu_util"] - 1) * _GPU_UTIL_SPREAD[size])

    cores = _log_normal(drawn["cores"], _CORES, kind)
    memory_gib = _log_normal(drawn["memory"], _MEMORY_GIB, kind)
    gpu_job_memory_gib = np.minimum(256, 2 + jobs["gpus"] * memory_gib)
    jobs["cores"] = cores.round(2)
    jobs["memory_gib"] = np.where(is_gpu, gpu_job_memory_gib, memory_gib).round()

    duration_s = _log_normal(drawn["duration"], _DURATION_S, kind)
    scaled_s = duration_s * workload.work_scale / workload.speed
    jobs["cpu_s"] = scaled_s * jobs["cpu_util"] * cores / jobs["cores"]
    jobs["gpu_s"] = scaled_s * jobs["gpu_util"]
    if workload.cpu_util is not None:
        jobs["cpu_util"] = np.full(kind.size, float(workload.cpu_util))
    if workload.gpu_util is not None:
        jobs["gpu_util"] = is_gpu * float(workload.gpu_util)
    return jobs


def _log_normal(normal: Floats, parameters: Floats, kind: Ints) -> Floats:
    median, sigma, low, high = parameters.T.take(kind, axis=1)
    clipped: Floats = np.clip(median * np.exp(sigma * normal), low, high)
    return clipped
