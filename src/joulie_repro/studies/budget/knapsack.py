"""The multiple-choice knapsack problem, solved exactly and quietly by SciPy's `milp`."""

import os
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

_STDOUT = 1

# No time limit and no gap, so that the answer is the optimum on any machine. On programs this
# small, presolving gains nothing, and the feasibility jump would take over half of the time.
_SOLVER_OPTIONS: Any = {
    "mip_rel_gap": 0,
    "presolve": False,
    "mip_heuristic_run_feasibility_jump": False,
}


def solve_knapsack(
    values: Sequence[float],
    groups: Sequence[int],
    demands: Sequence[Sequence[int]],
    limits: Sequence[int],
) -> list[int]:
    """The items that give the most value, with at most one of each group and within every limit.

    `demands[i][k]` is what item i takes of `limits[k]`, and every value is positive. The solver
    may pass a limit by about a millionth of it.
    """
    # Most programs have nothing to trade off, and a call of the solver costs milliseconds.
    ideal = _ideal_choice(values, groups, demands, limits)
    if all(sum(demands[item][k] for item in ideal) <= limit for k, limit in enumerate(limits)):
        return ideal

    members = np.unique(groups)[:, np.newaxis] == np.asarray(groups)
    scale = np.maximum(limits, 1)
    constraints = LinearConstraint(
        np.vstack([members, (np.asarray(demands) / scale).T]),
        ub=np.concatenate([np.ones(len(members)), np.asarray(limits) / scale]),
    )
    with _quiet():
        result = milp(
            -np.asarray(values),
            integrality=np.ones(len(values), dtype=int),
            bounds=Bounds(0.0, 1.0),
            constraints=constraints,
            options=_SOLVER_OPTIONS.copy(),
        )
    if result.x is None:
        raise RuntimeError(f"the solver found no solution: {result.message}")
    return [item for item, taken in enumerate(result.x) if taken > 0.5]


def _ideal_choice(
    values: Sequence[float],
    groups: Sequence[int],
    demands: Sequence[Sequence[int]],
    limits: Sequence[int],
) -> list[int]:
    """The best items of as many groups as could fit at once. No solution is worth more."""
    by_group = defaultdict(list)  # the best group first, and the best item first in each
    for item in sorted(range(len(values)), key=values.__getitem__, reverse=True):
        by_group[groups[item]].append(item)
    most_groups = len(by_group)
    for k, limit in enumerate(limits):
        least = sorted(min(demands[item][k] for item in items) for items in by_group.values())
        most_groups = min(most_groups, bisect_right(list(accumulate(least)), limit))
    return [items[0] for items in by_group.values()][:most_groups]


@contextmanager
def _quiet() -> Iterator[None]:
    """Drop the solver's debug lines, which its C++ code writes past `sys.stdout`."""
    with warnings.catch_warnings(), Path(os.devnull).open("wb") as nowhere:
        # SciPy warns of each option that it hands on to the solver without knowing it.
        warnings.filterwarnings("ignore", "Unrecognized options")
        stdout = os.dup(_STDOUT)
        try:
            os.dup2(nowhere.fileno(), _STDOUT)
            yield
        finally:
            os.dup2(stdout, _STDOUT)
            os.close(stdout)
