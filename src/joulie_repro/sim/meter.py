"""Adding up the watts: energy by node and by run, and the cluster's power over time."""

from functools import cached_property

import numpy as np

from joulie_repro.arrays import Columns, Floats, Ints, ratio
from joulie_repro.sim import ragged
from joulie_repro.sim.log import Log
from joulie_repro.sim.power import Power
from joulie_repro.sim.service import Service

JOULES_PER_KWH = 3.6e6
_MICROWATTS = 1e6  # whole microwatts add up exactly, in any order
_SHORTEST_PEAK_S = 1e-5  # anything briefer is one job's end overlapping another's start by rounding


class Meter:
    """The results of the consecutive runs that a log covers. Here they are numbered from 0."""

    def __init__(self, log: Log, power: Power, tail_s: float) -> None:
        self.log = log
        self.service = Service(log)
        batch, self._timeline = log.batch, power.timeline
        # A second on the run's clock stands for `time_scale` real seconds.
        self._kwh_per_watt_second = batch.site.time_scale / JOULES_PER_KWH
        self.wall_s = self.service.last_end_s() + tail_s

        # A row lasts until its node's next row, or until the end of the run.
        node, start_s = self._timeline.node, self._timeline.start_s
        self._run = batch.run_of_node(node) - log.runs.start
        until_s = np.minimum(ragged.next_time(start_s, node), self.wall_s[self._run])
        self._duration_s = np.maximum(0, until_s - start_s)
        self._last_rows = ragged.positions(ragged.is_last(node))  # of each node

        nodes = batch.nodes
        total_w = power.cpu_w + power.gpu_w
        idle_w = nodes.cpu.idle_w[node] + nodes.gpus[node] * nodes.gpu.idle_w[node]
        self._watts = {
            "total": total_w,
            "idle": idle_w,
            "work": total_w - idle_w - power.artefact_w,
            "artefact": power.artefact_w,
            "gpu": power.gpu_w,
        }
        if batch.has_sleep:
            asleep = ragged.positions(self._timeline.asleep)
            asleep_w = batch.runs.asleep_w[batch.run_of_node(node[asleep])]
            for name, watts in self._watts.items():
                watts[asleep] = asleep_w if name in ("total", "idle") else 0

    def node_kwh(self, name: str = "total") -> Floats:
        """Each node's energy: the watts of its rows, times how long they lasted."""
        watt_seconds = np.add.reduceat(
            self._watts[name] * self._duration_s, self._timeline.first_rows
        )
        return np.asarray(watt_seconds * self._kwh_per_watt_second)

    def by_run(self) -> Columns:
        """The figures of each run."""
        kwh = {name: self._sum_over_nodes(self.node_kwh(name)) for name in self._watts}
        real_hours = self.wall_s * self.log.batch.site.time_scale / 3600
        run, _, watts = self.power_over_time("total")
        service = self.service.by_run(self.wall_s)
        return {
            "wall_s": self.wall_s,
            "throughput_jobs_per_sim_hr": ratio(service["finished_jobs"], real_hours),
            "energy_kwh": kwh["total"],
            "avg_power_w": ratio(1000 * kwh["total"], real_hours),
            "peak_power_w": np.maximum.reduceat(watts, ragged.positions(ragged.is_first(run))),
            "emptied_power_w": self._sum_over_nodes(self._watts["total"][self._last_rows]),
            "emptied_gpu_w": self._sum_over_nodes(self._watts["gpu"][self._last_rows]),
            "idle_kwh": kwh["idle"],
            "work_kwh": kwh["work"],
            "artefact_kwh": kwh["artefact"],
            "gpu_kwh": kwh["gpu"],
            "busy_kwh": kwh["work"]
            + self.service.held_idle_watt_seconds() * self._kwh_per_watt_second,
            "kwh_per_core_hour": ratio(kwh["total"] - kwh["gpu"], service["core_hours"], np.nan),
            "kwh_per_gpu_hour": ratio(kwh["gpu"], service["gpu_hours"], np.nan),
        } | service

    def power_over_time(self, name: str) -> tuple[Ints, Floats, Floats]:
        """(run, time, watts) at each moment from which the whole cluster draws something new."""
        # Each row changes the cluster's power by its difference from the node's row before it.
        microwatts = np.rint(self._watts[name] * _MICROWATTS).astype(np.int64)
        change = np.diff(microwatts, prepend=0)
        first_rows = self._timeline.first_rows
        change[first_rows] = microwatts[first_rows]

        order, lasting = self._rows_in_time_order
        so_far = change[order].cumsum()[lasting]
        rows = order[lasting]
        run = self._run[rows]
        final = self._sum_over_nodes(microwatts[self._last_rows])
        of_earlier_runs = (final.cumsum() - final)[run]
        return run, self._timeline.start_s[rows], (so_far - of_earlier_runs) / _MICROWATTS

    @cached_property
    def _rows_in_time_order(self) -> tuple[Ints, Ints]:
        """The rows by run and time, and the positions in that order after which the power lasts."""
        by_time = self._timeline.rows_by_time
        order = by_time[ragged.order_by(self._run[by_time])]
        start_s = self._timeline.start_s[order]
        lasts_s = ragged.next_time(start_s, self._run[order]) - start_s
        return order, ragged.positions(lasts_s > _SHORTEST_PEAK_S)

    def _sum_over_nodes(self, by_node: Floats | Ints) -> Floats:
        return np.asarray(by_node.reshape(len(self.log.runs), -1).sum(axis=1))
