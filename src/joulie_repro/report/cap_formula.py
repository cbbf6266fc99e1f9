"""What a GPU cap saves on a whole cluster, in closed form, and which inputs decide it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from joulie_repro.arrays import Floats
from joulie_repro.errors import InputError
from joulie_repro.fitting import MEASURED_CARDS, curve_of
from joulie_repro.scenario import Scenario
from joulie_repro.settings import load_scenario
from joulie_repro.sim import measured
from joulie_repro.sim.curves import GpuCurve
from joulie_repro.sim.laws import Values

# The range of each uncertain input, which is assumed. Any value in it is as likely as any other.
UNCERTAIN = {
    "Cluster load": (0.05, 0.95),
    "Job draw": (0.40, 0.95),
    "GPU idle power": (0.10, 0.30),  # as a share of its peak
    "Host idle power": (10.0, 60.0),  # watts for each GPU
}
CARD = "Make of card"
BUSY_LOAD, QUIET_LOAD = 0.8, 0.05
_RESPONSE = ("burst_share", "sharpness", "knee", "steepness")
_SOBOL_SAMPLES = 2**13


@dataclass(frozen=True)
class CappedGpu:
    """One GPU under a cap, with its share of a host. Any figure may be an array."""

    gpu: GpuCurve
    host_idle_w: Values
    cap: Values
    """As a share of the GPU's peak."""
    draw: Values
    """The watts of a job on the uncapped GPU, as a share of its peak."""

    @classmethod
    def of(cls, scenario: Scenario) -> "CappedGpu":
        """A GPU of the scenario's first node group, under its cap and with its jobs."""
        group, load = scenario.nodes[0], scenario.workload.gpu_util
        if not group.gpu or not load:
            raise InputError(
                "the formula needs GPUs in the first node group, and a workload.gpu_util above 0"
            )
        gpu = scenario.gpus[group.gpu]
        draw = (gpu.idle_w + (gpu.peak_w - gpu.idle_w) * load) / gpu.peak_w
        host_idle_w = scenario.cpus[group.cpu].idle_w / group.gpus
        return cls(curve_of(GpuCurve, gpu), host_idle_w, scenario.policy.gpu_eco_cap, draw)

    @property
    def floor_w(self) -> Floats:
        """F: what the GPU and its share of the host draw with no job."""
        return self.gpu.idle_w + self.host_idle_w

    @property
    def job_w(self) -> Floats:
        """w: what a job adds to that without the cap."""
        return self.draw * self.gpu.peak_w - self.gpu.idle_w

    @property
    def capped_job_w(self) -> Floats:
        """w_c: what it adds under the cap."""
        return measured.gpu_watts(self.gpu_util, self._cap_w, self.gpu) - self.gpu.idle_w

    @property
    def speed(self) -> Floats:
        """v: the job's speed under the cap."""
        return measured.gpu_speed(self.gpu_util, self._cap_w, self.gpu)

    @property
    def gpu_util(self) -> Floats:
        """The draw in the scenario's terms: how far the job is from idle to peak watts."""
        return self.job_w / (self.gpu.peak_w - self.gpu.idle_w)

    @property
    def job_saving(self) -> Floats:
        """1 − w_c / (v·w): the share of a job's own energy that the cap saves."""
        return 1 - self.capped_job_w / (self.speed * self.job_w)

    def jobs_share(self, load: Values) -> Floats:
        """b·w / (F + b·w): the jobs' share of the energy, if they hold the share b of the GPUs.

        Past b = v the capped cluster falls behind, and the window grows until b = v again.
        """
        jobs_w: Floats = np.minimum(load, self.speed) * self.job_w
        return jobs_w / (self.floor_w + jobs_w)

    def saved_pct(self, load: Values) -> Floats:
        """The cluster's saving over the common window."""
        return 100 * self.jobs_share(load) * self.job_saving

    @property
    def saved_per_work_pct(self) -> Floats:
        """With a queue that never ends, a slower job pays for its longer use of the floor too."""
        capped_w, uncapped_w = self.floor_w + self.capped_job_w, self.floor_w + self.job_w
        return 100 * (1 - capped_w / self.speed / uncapped_w)

    @property
    def capacity_lost_pct(self) -> Floats:
        return 100 * (1 - self.speed)

    @property
    def _cap_w(self) -> Floats:
        return np.maximum(self.cap * self.gpu.peak_w, self.gpu.lowest_cap_w)


class Headline(NamedTuple):
    """What the formula says of one cap on one kind of job. Every figure is in percent."""

    cap_pct: float
    draw_pct: float
    capacity_lost_pct: float
    busy_load_pct: float
    busy_saved_pct: float
    quiet_load_pct: float
    quiet_saved_pct: float


def headline(gpu: CappedGpu | None = None) -> Headline:
    """The saving on a busy cluster and on a quiet one. Unset, `gpu` is that of `saturated`."""
    gpu = gpu or CappedGpu.of(load_scenario("saturated"))
    return Headline(
        cap_pct=100 * float(gpu.cap),
        draw_pct=100 * float(gpu.draw),
        capacity_lost_pct=float(gpu.capacity_lost_pct),
        busy_load_pct=100 * BUSY_LOAD,
        busy_saved_pct=float(gpu.saved_pct(BUSY_LOAD)),
        quiet_load_pct=100 * QUIET_LOAD,
        quiet_saved_pct=float(gpu.saved_pct(QUIET_LOAD)),
    )


def by_cap(gpu: CappedGpu, caps: Sequence[float]) -> pd.DataFrame:
    """What each cap saves and costs on a busy cluster."""
    capped = replace(gpu, cap=np.array(caps))
    columns = {
        "Cap (%)": np.rint(100 * np.array(caps)).astype(int),
        "Energy saved (%)": capped.saved_pct(BUSY_LOAD),
        "Capacity lost (%)": capped.capacity_lost_pct,
        "Saved per unit of work (%)": capped.saved_per_work_pct,
    }
    return pd.DataFrame(columns)


def like_each_card(gpu: CappedGpu, scenario: Scenario) -> CappedGpu:
    """The same GPU and jobs, responding to the cap as each of the measured cards does."""
    cards = [scenario.gpus[name] for name in MEASURED_CARDS.values()]
    response = {name: np.array([getattr(card, name) for card in cards]) for name in _RESPONSE}
    return replace(gpu, gpu=replace(gpu.gpu, **response))


def sobol_ranking(gpu: CappedGpu, scenario: Scenario) -> pd.DataFrame:
    """The share of the saving's variance that is due to each uncertain input, largest first."""
    cards = like_each_card(gpu, scenario).gpu

    def saved_pct(inputs: Floats) -> Floats:
        load, draw, idle_share, host_idle_w, card = inputs
        response = {name: getattr(cards, name)[card.astype(int)] for name in _RESPONSE}
        curve = replace(cards, idle_w=idle_share * cards.peak_w, **response)
        return CappedGpu(curve, host_idle_w, gpu.cap, draw).saved_pct(load)

    inputs: list[Any] = [stats.uniform(low, high - low) for low, high in UNCERTAIN.values()]
    inputs.append(stats.randint(0, len(MEASURED_CARDS)))
    indices = stats.sobol_indices(func=saved_pct, n=_SOBOL_SAMPLES, dists=inputs, rng=1)
    columns = {
        "Input": [*UNCERTAIN, CARD],
        "Alone (%)": 100 * indices.first_order,
        "With the others (%)": 100 * indices.total_order,
    }
    return pd.DataFrame(columns).sort_values("With the others (%)", ascending=False)
