"""Integrating a schedule: energy by node and by run, power over time, and what the jobs got."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from joulie_repro.arrays import Floats, Ints, group_ends, group_starts, order_by, ratio
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Log
from joulie_repro.sim.power import Power
from joulie_repro.sim.service import service_metrics

_JOULES_PER_KWH = 3.6e6
_MICROWATTS = 1e6  # whole microwatts add up exactly, in any order
_SHORTEST_PEAK_S = 1e-5  # anything briefer is one job's end overlapping another's start by rounding


@dataclass(frozen=True)
class Meter:
    time_scale: float
    tail_s: float
    asleep_w: float

    def read(self, batch: Batch, log: Log, power: Power) -> "Reading":
        return Reading(self, batch, log, power)


class Reading:
    """The results of the consecutive runs that a log covers. Here they are numbered from 0."""

    def __init__(self, meter: Meter, batch: Batch, log: Log, power: Power) -> None:
        self.batch, self.log = batch, log
        self.time_scale = meter.time_scale
        self.runs = range(
            *(end // batch.nodes_per_run for end in (log.nodes.start, log.nodes.stop))
        )

        held = log.allocations
        (first_allocations,) = group_starts(self.run_of(held.node)).nonzero()
        self.wall_s: Floats = np.maximum.reduceat(held.end_s, first_allocations) + meter.tail_s

        self._timeline = timeline = power.timeline
        self._run = self.run_of(timeline.node)
        self._is_last_row = group_ends(timeline.node)
        until_s = np.where(self._is_last_row, np.inf, np.roll(timeline.start_s, -1))
        until_s = np.minimum(until_s, self.wall_s[self._run])
        self._duration_s = np.maximum(0, until_s - timeline.start_s)

        total_w = power.cpu_w + power.gpu_w
        self._watts = {
            "total": total_w,
            "idle": power.idle_w,
            "work": total_w - power.idle_w - power.artefact_w,
            "artefact": power.artefact_w,
            "gpu": power.gpu_w,
        }
        (asleep,) = timeline.asleep.nonzero()
        for part, watts in self._watts.items():
            watts[asleep] = meter.asleep_w if part in ("total", "idle") else 0

    def run_of(self, node: Ints) -> Ints:
        return (node - self.log.nodes.start) // self.batch.nodes_per_run

    def by_run(self) -> dict[str, Floats]:
        """The figures of each run."""
        kwh = {part: self._per_run(self.node_kwh(part)) for part in self._watts}
        real_hours = self.wall_s * self.time_scale / 3600
        run, _, peak_w = self.power_over_time("total")
        service = service_metrics(self.batch, self.log, self.runs, self.wall_s, self.time_scale)
        return {
            "wall_s": self.wall_s,
            "throughput_jobs_per_sim_hr": ratio(service["finished_jobs"], real_hours),
            "energy_kwh": kwh["total"],
            "avg_power_w": ratio(1000 * kwh["total"], real_hours),
            "peak_power_w": np.maximum.reduceat(peak_w, group_starts(run).nonzero()[0]),
            "emptied_power_w": self._per_run(self._watts["total"][self._is_last_row]),
            "idle_kwh": kwh["idle"],
            "work_kwh": kwh["work"],
            "artefact_kwh": kwh["artefact"],
            "gpu_kwh": kwh["gpu"],
            "kwh_per_core_hour": ratio(kwh["total"] - kwh["gpu"], service["core_hours"], np.nan),
            "kwh_per_gpu_hour": ratio(kwh["gpu"], service["gpu_hours"], np.nan),
        } | service

    def node_kwh(self, part: str = "total") -> Floats:
        joules = np.add.reduceat(self._watts[part] * self._duration_s, self._timeline.row["origin"])
        return np.asarray(joules * self.time_scale / _JOULES_PER_KWH)

    def power_over_time(self, part: str) -> tuple[Ints, Floats, Floats]:
        """(run, time, watts) at each moment from which the whole cluster draws something new."""
        microwatts = np.rint(self._watts[part] * _MICROWATTS).astype(np.int64)
        step = np.diff(microwatts, prepend=0)
        origin = self._timeline.row["origin"]
        step[origin] = microwatts[origin]

        order, lasting = self._rows_in_time_order
        so_far = step[order].cumsum()
        final = self._per_run(microwatts[self._is_last_row])
        rows = order[lasting]
        run = self._run[rows]
        of_earlier_runs = (final.cumsum() - final)[run]
        return run, self._timeline.start_s[rows], (so_far[lasting] - of_earlier_runs) / _MICROWATTS

    @cached_property
    def _rows_in_time_order(self) -> tuple[Ints, Ints]:
        """Rows by run and time, and the places in that order after which the total lasts."""
        order = order_by(self._run, len(self.runs), self._timeline.start_s)
        run, start_s = self._run[order], self._timeline.start_s[order]
        lasting = group_ends(run) | (np.roll(start_s, -1) - start_s > _SHORTEST_PEAK_S)
        return order, lasting.nonzero()[0]

    def _per_run(self, by_node: Floats | Ints) -> Floats:
        return np.asarray(by_node.reshape(len(self.runs), -1).sum(axis=1))
