"""Each node's history, cut into rows during which nothing changes on it."""

from functools import cached_property

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.log import Log

# Loads are rounded to multiples of this, so that their sums are exact. A node's load then returns
# to precisely zero, and no run's result depends on the runs before it.
_QUANTUM = 2.0**-32


class Timeline:
    """Rows are ordered by node, and then by time. Each node's first row starts at time 0.

    The caller names the moments at which loads change, each as (nodes, times), such as the starts
    of all stints. `row[name]` then gives the row that starts at each of those moments.
    """

    def __init__(self, log: Log, **moments: tuple[Ints, Floats]) -> None:
        self._states = log.node_states
        moments["state"] = self._states.node, self._states.time_s
        node, time_s = (np.concatenate(column) for column in zip(*moments.values(), strict=True))

        # The moments that fall on the same node at the same time share a row.
        by_time = time_s.argsort()
        order = by_time[ragged.order_by(node[by_time] - log.nodes.start)]
        node, time_s = node[order], time_s[order]
        starts_row = ragged.is_first(node) | ragged.is_first(time_s)
        first_moments = ragged.positions(starts_row)
        self.node: Ints = node[first_moments]
        self.start_s: Floats = time_s[first_moments]

        row = np.empty_like(order)  # of each moment, in the caller's order
        row[order] = starts_row.cumsum() - 1
        bounds = np.cumsum([nodes.size for nodes, _ in moments.values()])
        self.row = dict(zip(moments, np.split(row, bounds[:-1]), strict=True))
        self.first_rows = self.row["state"][ragged.is_first(self._states.node)]  # of each node
        # Each state lasts from its own row until the row of the next state.
        self._rows_per_state = np.diff(self.row["state"], append=self.node.size)

        # Only the cluster's power over time needs this order. Each row is listed once.
        is_first_moment = np.empty_like(starts_row)
        is_first_moment[order] = starts_row
        self.rows_by_time = row[by_time[is_first_moment[by_time]]]

    @cached_property
    def cpu_cap(self) -> Floats:
        return self._states.cpu_cap.repeat(self._rows_per_state)

    @cached_property
    def gpu_cap(self) -> Floats:
        return self._states.gpu_cap.repeat(self._rows_per_state)

    @cached_property
    def asleep(self) -> Bools:
        return self._states.asleep.repeat(self._rows_per_state)

    def total(self, load: Floats, start: Ints, end: Ints) -> Floats:
        """In each row, the sum of the loads that last from their `start` row until their `end`."""
        quanta = np.rint(load / _QUANTUM).astype(np.int64)
        change = np.zeros(self.node.size, dtype=np.int64)
        np.add.at(change, start, quanta)
        np.subtract.at(change, end, quanta)
        return np.asarray(change.cumsum() * _QUANTUM)
