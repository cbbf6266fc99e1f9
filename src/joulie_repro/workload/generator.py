"""Joulie's synthetic workload, draw for draw, so that seed n gives the reports' jobs of seed n.

Where a job's draws start depends on every job before it. To stay in array form, we draw the job
that would start at each position of the stream. `arrivals.py` then walks from each real job to the
next.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from joulie_repro.arrays import Bools, Columns, Floats, Ints
from joulie_repro.scenario import Workload
from joulie_repro.workload.arrivals import OUTPUTS_AT_ONCE, Steps, Walk
from joulie_repro.workload.draws import Draw, Draws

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


def generate(workload: Workload, seeds: Sequence[int]) -> tuple[Columns, Ints]:
    """The seeds' job tables, one after another, and how many jobs each has.

    Each `kind` is given as its position in `kinds.KINDS`.
    """
    drawn: Columns = defaultdict(partial(np.empty, len(seeds) * workload.jobs))
    walks = deque(
        Walk(workload, seed, first_row=position * workload.jobs)
        for position, seed in enumerate(seeds)
    )
    while walks:
        # The stretches of a few seeds are laid end to end, and share one set of tables.
        count = min(len(walks), OUTPUTS_AT_ONCE // walks[0].stretch_size)
        together = [walks.popleft() for _ in range(count)]
        _draw_stretches(together, workload, drawn)
        walks.extend(walk for walk in together if walk.rows)
    return _job_tables(drawn, workload)


def _draw_stretches(walks: list[Walk], workload: Workload, drawn: Columns) -> None:
    """Take each walk over the next stretch of its stream, and fill in the rows of its jobs."""
    stretches = [walk.stream.peek(walk.stretch_size) for walk in walks]
    draws = Draws(np.concatenate(stretches))
    candidates, job_end = _locate_draws(draws, workload)
    gap, gap_end = draws.exponential
    steps = Steps(gap * workload.mean_interarrival_s, job_end.take(gap_end))

    edges = pairwise(accumulate((stretch.size for stretch in stretches), initial=0))
    found = [walk.cross(draws, steps, *edge) for walk, edge in zip(walks, edges, strict=True)]
    rows, arrival_at, submit_s = map(np.concatenate, zip(*found, strict=True))
    drawn["submit_s"][rows] = submit_s
    start = gap_end[arrival_at]
    for name, (draw, at) in candidates.items():
        drawn[name][rows] = draw.value.take(at.take(start))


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


def _job_tables(drawn: Columns, workload: Workload) -> tuple[Columns, Ints]:
    """Turn raw draws into jobs, and discard the kinds that the reports discarded."""
    drawn["is_gpu"] = drawn["gpu"] < (workload.gpu_ratio or 0)
    cpu_kind = np.where(drawn["kind"] < 0.75, PREPROCESS, ANALYTICS)
    gpu_kind = DEBUG + np.searchsorted(_GPU_KIND_EDGES, drawn["kind"], side="right")
    kind = np.where(drawn["is_gpu"], gpu_kind, cpu_kind)
    is_kept = kind <= TRAINING
    kept = np.flatnonzero(is_kept)
    kind = kind[kept]
    drawn = {name: values[kept] for name, values in drawn.items()}
    is_gpu = drawn["is_gpu"]

    jobs: Columns = {"job": kept % workload.jobs + 1, "submit_s": drawn["submit_s"], "kind": kind}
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
    return jobs, is_kept.reshape(-1, workload.jobs).sum(axis=1)


def _log_normal(normal: Floats, parameters: Floats, kind: Ints) -> Floats:
    median, sigma, low, high = parameters.T.take(kind, axis=1)
    clipped: Floats = np.clip(median * np.exp(sigma * normal), low, high)
    return clipped
