"""Fitting the constants of the model `measured` to measurements."""

from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import optimize

from joulie_repro.arrays import Floats
from joulie_repro.hardware import Cpu, Gpu
from joulie_repro.kinds import CPU_SENSITIVITY, KINDS
from joulie_repro.measurements import production_draws
from joulie_repro.sim import measured
from joulie_repro.sim.curves import CpuCurve, GpuCurve
from joulie_repro.sim.laws import Values

Curve = TypeVar("Curve", CpuCurve, GpuCurve)

# The keys of `Gpu` that are fitted, each with its lowest and highest value. `burst_w` is also held
# under the card's peak.
GPU_CONSTANTS = {
    "burst_w": (0.1, 500),
    "sharpness": (1, 30),
    "knee": (0.01, 1),
    "steepness": (0.5, 5),
}
# The built-in name of each card of gpu_caps.csv.
MEASURED_CARDS = {
    "V100": "v100",
    "A40": "a40",
    "RTX-6000": "rtx-6000",
    "A100-PCIe-40GB": "a100",
    "H100-SXM": "h100-sxm-measured",
}
NOISE = 0.02  # a miss in speed or energy that the measurements cannot tell from none

BUSY_DRAW, USUAL_CAP = 0.6, 0.5  # shares of the peak, which divide the runs into these ranges
RANGES = USUAL, DEEP, LIGHT = (
    "busy jobs, caps from 50%",
    "busy jobs, caps under 50%",
    "light jobs",
)

ARCHER2_IDLE_W = (100, 230)  # it was not recorded, so the fit spans a low and a high guess
LOG_SENSITIVITY = CPU_SENSITIVITY[KINDS.index("cpu_analytics")]  # what a log's CPU jobs are given

PRODUCTION_PEAK_W = 400
PRODUCTION_CAP = 0.65  # the GPU cap of the `h100` experiment


def curve_of(kind: type[Curve], hardware: Cpu | Gpu) -> Curve:
    """One CPU or GPU, in the form that the laws take."""
    return kind.of([hardware])[np.array(0)]


def gpu_response(gpu: Gpu, load: Values, cap_w: Values) -> tuple[Floats, Floats]:
    """The speed and the energy of a job on a capped GPU, as shares of those with no cap."""
    curve = curve_of(GpuCurve, gpu)
    speed = measured.gpu_speed(load, cap_w, curve)
    watts, uncapped_w = (measured.gpu_watts(load, w, curve) for w in (cap_w, gpu.peak_w))
    return speed, watts / uncapped_w / speed


def predict(runs: pd.DataFrame, constants: dict[str, float]) -> tuple[Floats, Floats]:
    """`gpu_response` for each measured run. A constant that is not given has its default."""
    peak_w, uncapped_w, cap_w = (runs[c].to_numpy() for c in ("peak_w", "uncapped_w", "cap_w"))
    speed, energy = np.empty((2, len(runs)))
    for peak in np.unique(peak_w):
        # The law needs only a job's uncapped watts, so any idle watts below them give the same.
        gpu = Gpu(idle_w=0, peak_w=peak).model_copy(update=constants)
        own = peak_w == peak
        speed[own], energy[own] = gpu_response(gpu, uncapped_w[own] / peak, cap_w[own])
    return speed, energy


def range_of(runs: pd.DataFrame) -> pd.Categorical:
    """Which of `RANGES` each run is in."""
    busy = runs["uncapped_w"] >= BUSY_DRAW * runs["peak_w"]
    usual = runs["cap_w"] >= USUAL_CAP * runs["peak_w"]
    return pd.Categorical(np.select([busy & usual, busy], [USUAL, DEEP], LIGHT), RANGES)


def misses(runs: pd.DataFrame, speed: Floats, energy: Floats) -> pd.DataFrame:
    """The runs with their range, and the predictions' misses in points. Too much is positive."""
    return runs.assign(
        range=range_of(runs),
        speed_miss=100 * (speed - runs["speed"]),
        energy_miss=100 * (energy - energy_of(runs)),
    )


def mean_misses(runs: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """For each group of `misses`, the number of rows and the mean size of the misses."""
    sizes = runs.assign(energy=runs["energy_miss"].abs(), speed=runs["speed_miss"].abs())
    groups = sizes.groupby(by, observed=True)
    return groups[["energy", "speed"]].mean().assign(rows=groups.size())


def energy_of(runs: pd.DataFrame) -> "pd.Series[float]":
    """The measured energy of each run, as a share of its energy with no cap."""
    return runs["power_w"] / runs["uncapped_w"] / runs["speed"]


def fit_gpu_constants(runs: pd.DataFrame, near: Gpu | None = None) -> dict[str, float]:
    """The constants with the least misses in speed and energy, to three digits.

    Large misses count in proportion, not squared, so that a few odd runs do not decide the fit.
    A constant on which the runs have little to say stays close to that of the card `near`.
    """
    observed = np.concatenate([runs["speed"], energy_of(runs)])
    low, high = np.array(list(GPU_CONSTANTS.values())).T
    high[0] = min(high[0], runs["peak_w"].min())
    start = np.sqrt(low * high)
    if near:
        start = np.array(
            [near.burst_share * near.peak_w, near.sharpness, near.knee, near.steepness]
        )

    def residuals(values: Floats) -> Floats:
        predicted = np.concatenate(predict(runs, dict(zip(GPU_CONSTANTS, values, strict=True))))
        pull = NOISE * np.log(values / start) if near else []
        return np.concatenate([predicted - observed, pull])

    best = optimize.least_squares(  # type: ignore[operator]
        residuals, start, bounds=(low, high), x_scale=start, loss="soft_l1", f_scale=NOISE
    )
    rounded = np.clip([float(f"{value:.3g}") for value in best.x], low, high)
    return dict(zip(GPU_CONSTANTS, rounded.tolist(), strict=True))


def fit_cpu_constants(runs: pd.DataFrame) -> tuple[float, float]:
    """The clock-bound share and the elasticity that give the median of these whole-node runs."""
    clock, speed, kept, peak_w = runs[
        ["clock_share", "speed", "power_ratio", "uncapped_w"]
    ].median()
    nodes = [curve_of(CpuCurve, Cpu(idle_w=idle_w, peak_w=peak_w)) for idle_w in ARCHER2_IDLE_W]

    def miss(elasticity: float) -> float:
        watts = [measured.cpu_watts(1, clock, node, elasticity) for node in nodes]
        return float(np.mean(watts) / peak_w - kept)

    return (1 / speed - 1) / (1 / clock - 1) / LOG_SENSITIVITY, optimize.brentq(miss, 0.1, 3)


def production_gpu() -> Gpu:
    """The card of the production clusters, which idles at their lowest percentile."""
    return Gpu(idle_w=production_draws().to_numpy().min(), peak_w=PRODUCTION_PEAK_W)


def production_saving(draws_w: Floats) -> float:
    """The share of their energy that GPUs with these draws would save at `PRODUCTION_CAP`."""
    gpu = production_gpu()
    draws_w = np.minimum(draws_w, gpu.peak_w)
    load = (draws_w - gpu.idle_w) / (gpu.peak_w - gpu.idle_w)
    _, energy = gpu_response(gpu, load, gpu.cap_w(PRODUCTION_CAP))
    return float(1 - np.average(energy, weights=draws_w))


def fit_gpu_util(draws_w: Floats) -> float:
    """The one load that saves as much at `PRODUCTION_CAP` as GPUs with these draws would."""
    gpu, saving = production_gpu(), production_saving(draws_w)

    def miss(load: float) -> float:
        return float(1 - gpu_response(gpu, load, gpu.cap_w(PRODUCTION_CAP))[1] - saving)

    return optimize.brentq(miss, 0, 1)
