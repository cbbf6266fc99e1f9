"""How far a saving moves with the inputs that nobody has measured.

Energy is close to linear in watts, so each input's effect is worked out from one replay. The replay
is not repeated with other inputs, and so its schedule stays as it was.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from joulie_repro.advice import one_job
from joulie_repro.advice.options import Option
from joulie_repro.advice.question import Question
from joulie_repro.advice.replays import Replays
from joulie_repro.arrays import Columns
from joulie_repro.experiment.recorded_energy import idle_w_of
from joulie_repro.fitting import USUAL_CAP
from joulie_repro.hardware import NodeGroup
from joulie_repro.sim.meter import JOULES_PER_KWH

# How far a law may be off in a job's energy, as a share of the energy that the cap sheds. The GPU
# figures cover the worst card when each is left out of the fit. The CPU's is assumed to be alike.
LAW_ERROR, DEEP_CAP_ERROR = 0.25, 0.6
# These spreads are assumed. A figure that was set or fitted gets the narrow one.
DRAW_SPREAD, IDLE_SPREAD, NARROW_SPREAD = 0.2, 0.2, 0.05
LIGHT_SLEEP = 0.25  # a node that sleeps lightly keeps this share of the watts that it might shed
_NO_SWING = 0.001  # points of the saving


class Unknown(NamedTuple):
    name: str
    ends: tuple[float, float]  # each is a change from the value that was replayed
    range: str
    how_to_measure: str


def unknowns(question: Question) -> dict[str, Unknown]:
    cluster = question.cluster
    assume, asleep_w = cluster.assumptions, cluster.sleep.asleep_w

    def draw(key: str) -> tuple[tuple[float, float], str]:
        is_measured = key in cluster.assume.model_fields_set or (
            key == "cpu_util" and question.calibration
        )
        spread, value = NARROW_SPREAD if is_measured else DRAW_SPREAD, getattr(assume, key)
        low, high = max(0, value - spread), min(1, value + spread)
        return (-spread, spread), f"assume.{key} from {low:.2f} to {high:.2f}"

    idle = NARROW_SPREAD if question.calibration else IDLE_SPREAD
    sleep_w = -asleep_w / 2, LIGHT_SLEEP * max(0, _mean_idle_w(question) - asleep_w)
    if "asleep_w" in cluster.sleep.model_fields_set:
        sleep_w = -NARROW_SPREAD * asleep_w, NARROW_SPREAD * asleep_w
    law = f"off by {LAW_ERROR:.0%} of the energy that the cap sheds"
    return {
        "gpu_draw": Unknown(
            "the jobs' draw on their GPUs",
            *draw("gpu_util"),
            "Sample busy GPUs with nvidia-smi --query-gpu=power.draw --format=csv, and set "
            "assume.gpu_util to (mean watts − idle watts) / (peak watts − idle watts).",
        ),
        "cpu_draw": Unknown(
            "the jobs' draw on their CPUs",
            *draw("cpu_util"),
            "Give a meter's readings with --meter, or a log that has ConsumedEnergyRaw.",
        ),
        "gpu_law": Unknown(
            "how your GPUs respond to a cap",
            (-1, 1),
            f"{law}, or {DEEP_CAP_ERROR:.0%} for a cap under {USUAL_CAP:.0%}",
            "Time a few typical jobs under two caps, and give the results to joulie-repro fit-gpu.",
        ),
        "cpu_law": Unknown(
            "how your CPUs respond to a lower clock",
            (-1, 1),
            law,
            "Run a few typical jobs at both clocks, and compare the nodes' energy.",
        ),
        "idle": Unknown(
            "the idle watts",
            (-idle, idle),
            f"off by {idle:.0%}",
            "Read an idle node's watts from its power supply, or give readings with --meter.",
        ),
        "asleep": Unknown(
            "a sleeping node's watts",
            sleep_w,
            f"sleep.asleep_w from {asleep_w + sleep_w[0]:.0f} to {asleep_w + sleep_w[1]:.0f} W",
            "Suspend one node, read its watts, and set sleep.asleep_w.",
        ),
        "tail": Unknown(
            "the empty time after the log's last job",
            (-1, 0),
            "counted or not",
            "Give a longer log.",
        ),
        "chance": Unknown(
            "chance",
            (-1, 1),
            "the variation between seeds, or between weeks if that is more",
            "Give a longer log, or more seeds.",
        ),
    }


class _Work(NamedTuple):
    """The energy above idle of all jobs' CPU or GPU parts, in kWh."""

    uncapped: float
    saved: float
    law_error: float


@dataclass
class Sensitivity:
    """One option's saving, as a function of the unknowns."""

    replays: Replays
    option: Option
    row: dict[Any, Any]  # of `compare`
    today: dict[Any, Any]

    def __post_init__(self) -> None:
        self._question = self.replays.question
        self._unknowns = unknowns(self._question)
        self._held = list(self._what_jobs_held())
        self._work = cache(self._work_at)
        self._idle_w = _mean_idle_w(self._question)
        self._margin = self.replays.saving_margin(self.option.name)

    def range(self) -> tuple[float, float]:
        """The least and the greatest saving, with every unknown at either end at once."""
        corners = product(*(unknown.ends for unknown in self._unknowns.values()))
        savings = [self.saved_pct(**dict(zip(self._unknowns, c, strict=True))) for c in corners]
        return min(savings), max(savings)

    def one_at_a_time(self) -> list[dict[str, Any]]:
        """A row for each unknown that matters, with the saving at its ends. The widest is first."""
        rows: list[dict[str, Any]] = []
        for key, unknown in self._unknowns.items():
            low, high = sorted(self.saved_pct(**{key: end}) for end in unknown.ends)
            if high - low > _NO_SWING:
                rows.append(unknown._asdict() | {"low": low, "high": high, "swing": high - low})
        return sorted(rows, key=lambda row: -row["swing"])

    def saved_pct(self, **shifts: float) -> float:
        """The saving with some unknowns moved, each by one of its `ends`."""
        shift = dict.fromkeys(self._unknowns, 0.0) | shifts
        row, today, cluster = self.row, self.today, self._question.cluster
        replayed = saved = today["energy_kwh"] - row["energy_kwh"]
        total = today["energy_kwh"] + shift["idle"] * today["idle_kwh"]
        for part in ("cpu", "gpu"):
            usual, work = self._work(part, 0), self._work(part, shift[f"{part}_draw"])
            saved += work.saved - usual.saved + shift[f"{part}_law"] * work.law_error
            total += work.uncapped - usual.uncapped

        # A slower option may keep the window open after this one and today's cluster have emptied.
        tail_s = row["window_s"] - max(row["wall_s"], today["wall_s"])
        kwh_per_w = shift["tail"] * tail_s * cluster.time_scale / JOULES_PER_KWH
        tail = kwh_per_w * (today["emptied_power_w"] - row["emptied_power_w"])
        total += kwh_per_w * today["emptied_power_w"] * (1 + shift["idle"])

        if shed_w := self._idle_w - cluster.sleep.asleep_w:
            slept = today["idle_kwh"] - row["idle_kwh"] + tail
            saved += tail + slept * (shift["idle"] * self._idle_w - shift["asleep"]) / shed_w
        # Where the inputs leave less of a saving, they also leave less of its noise.
        noise = self._margin * min(1, abs(saved / replayed)) if replayed else self._margin
        return float(100 * saved / total + shift["chance"] * noise) if total else 0.0

    def _what_jobs_held(self) -> Iterator[tuple[NodeGroup, bool, Columns]]:
        """By node group, and by whether the node is capped: each job's work there."""
        question, cluster = self._question, self._question.cluster
        held = self.replays.allocations[self.option.name]
        job = pd.Index(question.jobs["job"]).get_indexer(pd.Index(held["job"]))
        work = {name: values[job] for name, values in question.columns.items()}
        work["cpu_s"] = work["cpu_s"] * held["cores"].to_numpy()
        work["gpu_s"] = work["gpu_s"] * held["gpus"].to_numpy()
        is_capped = self.option.is_capped(cluster)[held["node"]]
        for group, capped in product(cluster.nodes, (False, True)):
            rows = (held["group"] == group.name).to_numpy() & (is_capped == capped)
            yield group, capped, {name: values[rows] for name, values in work.items()}

    def _work_at(self, part: str, shift: float) -> _Work:
        cluster, option, joules = self._question.cluster, self.option, np.zeros(3)
        for group, is_capped, jobs in self._held:
            load = (jobs[f"{part}_util"] + shift * jobs[f"{part}_assumed"]).clip(0, 1)
            if part == "gpu":
                respond, cap = one_job.gpu_response, option.gpu_share(cluster, group)
            else:
                respond, cap = one_job.cpu_response, option.clock(cluster, group)
            speed, uncapped_w, capped_w = respond(
                cluster, group, jobs | {f"{part}_util": load}, cap if is_capped else 1
            )
            error_w = (DEEP_CAP_ERROR if cap < USUAL_CAP else LAW_ERROR) * (uncapped_w - capped_w)
            watts = np.array([uncapped_w, uncapped_w - capped_w / speed, error_w / speed])
            joules += watts @ jobs[f"{part}_s"]
        return _Work(*(joules * cluster.time_scale / JOULES_PER_KWH))


def _mean_idle_w(question: Question) -> float:
    cluster = question.cluster
    return sum(g.count * idle_w_of(cluster, g) for g in cluster.nodes) / cluster.node_count
