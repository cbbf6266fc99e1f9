"""Digests of job tables, which stand in for workloads that are not ours to ship.

To make `workload_digests.csv` again, run this file on the CSV files of Joulie's generator.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd

# A file has ten digits, and the last bits of a logarithm differ between machines.
TOLERANCE = 1e-9


def digest(column):
    """A hash of text or whole numbers; for other numbers, a weighted mean of their logarithms.

    Unlike a hash of rounded values, the mean cannot jump when a value lies on a rounding edge.
    Each row has its own weight, so that it also notices a change of order.
    """
    if column.name in ("job", "kind", "performance", "gpus"):
        values = column if column.name == "kind" else column.astype(int)
        return hashlib.sha256(",".join(map(str, values)).encode()).hexdigest()[:16]
    weights = 1 + np.arange(len(column)) * (5**0.5 - 1) / 2 % 1
    return np.average(np.log1p(column.to_numpy(float)), weights=weights)


def matches(column, stored):
    found = digest(column)
    return found == stored if isinstance(found, str) else abs(found - float(stored)) < TOLERANCE


if __name__ == "__main__":
    digests = {
        path.stem: {name: digest(column) for name, column in pd.read_csv(path).items()}
        for path in map(Path, sys.argv[1:])
    }
    table = pd.DataFrame.from_dict(digests, orient="index").rename_axis("workload")
    table.to_csv(sys.stdout, float_format="%.12f")
