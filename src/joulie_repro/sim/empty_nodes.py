"""Before a run: whether a job would fit the empty cluster, and on how few nodes."""

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.sim.resources import GPUS, Amounts, largest_portion


class EmptyNodes:
    """Some nodes with nothing on them, as their distinct shapes and how many there are of each."""

    def __init__(self, capacity: Amounts) -> None:
        shapes, counts = np.unique(capacity, axis=1, return_counts=True)
        most_gpus_first = np.argsort(-shapes[GPUS])  # such a node holds most jobs by itself
        self._shapes = shapes.T[most_gpus_first, :, None].astype(np.int64)
        self._counts = counts[most_gpus_first]

    def can_hold(self, demand: Ints, width: Ints) -> Bools:
        """Whether each job finds `width` nodes with room for its portion."""
        need = largest_portion(demand, width)
        suitable = np.zeros(width.size, dtype=int)
        for shape, count in zip(self._shapes, self._counts, strict=True):
            suitable += count * (need <= shape).all(axis=0)
            if (suitable >= width).all():
                break
        return suitable >= width

    def fewest(self, demand: Ints) -> Ints:
        """The fewest nodes that hold each job, or 0 if no number does."""
        best = np.zeros(demand.shape[1], dtype=int)
        # The answer is what some shape needs: that of the smallest node that the job uses.
        for shape in self._shapes:
            by_resource = np.ceil(demand / np.maximum(1, shape))
            width = by_resource.max(axis=0).clip(1, self._counts.sum() + 1).astype(int)
            better = self.can_hold(demand, width) & ((best == 0) | (width < best))
            best[better] = width[better]
        return best
