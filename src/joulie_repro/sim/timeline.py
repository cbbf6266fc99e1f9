"""Each node's history, cut into rows during which nothing changes on it."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, group_starts, order_by
from joulie_repro.sim.log import Log

# Loads are rounded to multiples of this, so that their sums are exact: a node's load returns to
# precisely zero, and no run's result depends on the runs before it.
_QUANTUM = 2.0**-32


class Timeline:
    """Rows are ordered by node, then by time. Each node's first row starts at time 0.

    A model names the moments at which its loads change, each as (nodes, times). `row[name]` then
    holds the row that starts at each of those moments.
    """

    def __init__(self, log: Log, **moments: tuple[Ints, Floats]) -> None:
        every_node = np.arange(log.nodes.start, log.nodes.stop)
        moments["origin"] = every_node, np.zeros(every_node.size)
        moments["cap"] = log.cap_switches.node, log.cap_switches.time_s
        moments["sleep"] = log.sleep_switches.node, log.sleep_switches.time_s
        node, time_s = (np.concatenate(column) for column in zip(*moments.values(), strict=True))

        order = order_by(node - log.nodes.start, len(log.nodes), time_s)
        node, time_s = node[order], time_s[order]
        starts_row = group_starts(node) | group_starts(time_s)
        (first_moments,) = starts_row.nonzero()
        self.node: Ints = node[first_moments]
        self.start_s: Floats = time_s[first_moments]

        row = np.empty(order.size, dtype=np.int64)
        row[order] = starts_row.cumsum() - 1
        bounds = np.cumsum([nodes.size for nodes, _ in moments.values()])
        self.row = dict(zip(moments, np.split(row, bounds[:-1]), strict=True))
        self.first_row: Ints = self.row["origin"][self.node - log.nodes.start]
        self.capped = self._state(self.row["cap"])
        self.asleep = self._state(self.row["sleep"])

    def total(self, load: Floats, begin: Ints, end: Ints) -> Floats:
        """In each row, the sum of the loads that last from their `begin` row until their `end`."""
        quanta = np.rint(load / _QUANTUM).astype(np.int64)
        change = np.zeros(self.node.size, dtype=np.int64)
        np.add.at(change, begin, quanta)
        np.subtract.at(change, end, quanta)
        return np.asarray(change.cumsum() * _QUANTUM)

    def _state(self, switch_rows: Ints) -> Bools:
        """Whether the node has been switched an odd number of times."""
        if not switch_rows.size:
            return np.zeros(self.node.size, dtype=bool)
        switches = np.bincount(switch_rows, minlength=self.node.size)
        so_far = switches.cumsum()
        on_earlier_nodes = (so_far - switches)[self.first_row]
        return np.asarray((so_far - on_earlier_nodes) & 1, dtype=bool)
