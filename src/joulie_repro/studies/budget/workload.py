"""A generated workload of parallel jobs. Its constants are assumed, and fitted to no log."""

import numpy as np
import pandas as pd

from joulie_repro.limits import MAX_JOBS, MAX_PROCESSORS, MAX_SEED
from joulie_repro.studies.budget.checks import positive, whole_number

MEDIAN_RUN_S = 600.0
LOG_RUN_SIGMA = 1.5
SHORTEST_S, LONGEST_S = 1.0, 86_400.0
MOST_OVERESTIMATE = 5.0
HIGHEST_LOAD = 2.0
_STREAM = 1  # keeps these draws apart from those of β, which may have the same seed


def parallel_workload(seed: int, jobs: int, processors: int, load: float = 0.7) -> pd.DataFrame:
    """A job table for a machine of `processors`, with Poisson arrivals.

    Every power of two that fits is an equally likely width. Run times are log-normal, with a
    median of ten minutes, from a second to a day. A request is one to five times the run time.
    `load` is the jobs' work over what the machine can do at the top gear while they arrive.
    """
    random = np.random.default_rng([whole_number("seed", seed, 0, MAX_SEED), _STREAM])
    jobs = whole_number("jobs", jobs, 1, MAX_JOBS)
    processors = whole_number("processors", processors, 1, MAX_PROCESSORS)
    load = positive("load", load, HIGHEST_LOAD)

    width = 2 ** random.integers(processors.bit_length(), size=jobs)
    run_s = random.lognormal(np.log(MEDIAN_RUN_S), LOG_RUN_SIGMA, jobs).clip(SHORTEST_S, LONGEST_S)
    requested_s = run_s * random.uniform(1, MOST_OVERESTIMATE, jobs)
    # A Poisson process with a given count of arrivals spreads them uniformly over its span.
    span_s = (width * run_s).sum() / (load * processors)
    submit_s = np.sort(random.uniform(0, span_s, jobs))
    return pd.DataFrame(
        {
            "job": np.arange(1, jobs + 1),
            "submit_s": submit_s - submit_s[0],
            "cores": width,
            "cpu_s": run_s,
            "gpu_s": 0.0,
            "requested_s": requested_s,
        }
    )
