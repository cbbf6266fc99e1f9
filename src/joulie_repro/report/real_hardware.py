"""The power models against measurements of real GPUs."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from joulie_repro import fitting
from joulie_repro.arrays import Floats
from joulie_repro.errors import InputError
from joulie_repro.hardware import Gpu
from joulie_repro.measurements import gpu_caps, production_draws
from joulie_repro.settings import load_scenario
from joulie_repro.sim import laws

MEASURED, POWER_LIMIT, PRINTED = MODELS = ("measured", "power-limit", "printed formula")
REPORTS_GAMMA: float = Gpu.model_fields["gamma"].default
SPEED_LOST, ENERGY_SAVED = "Speed lost (%)", "Energy saved (%)"


def cards() -> pd.DataFrame:
    """What was measured on each card."""
    rows = (
        {
            "GPU": gpu,
            "Peak (W)": int(runs["peak_w"].max()),
            "Lowest cap (%)": 100 * (runs["cap_w"] / runs["peak_w"]).min(),
            "Measurements": len(runs),
            "Busy jobs": _busy_jobs(runs).ngroups,
        }
        for gpu, runs in gpu_caps().groupby("gpu")
    )
    return pd.DataFrame(rows)


def measured_at(cap: float) -> pd.DataFrame:
    """What a cap, as a share of the peak, did to the median busy job of each card.

    Each job is interpolated between its two nearest caps. A card that was not measured on both
    sides of the cap has no row.
    """
    rows = []
    for (gpu, _, top_cap_w, uncapped_w), job in _busy_jobs(gpu_caps().sort_values("cap_w")):
        peak_w, caps_w = job["peak_w"].iloc[0], [*job["cap_w"], top_cap_w]
        if caps_w[0] <= cap * peak_w <= caps_w[-1]:
            shares = (job["speed"], fitting.energy_of(job))
            speed, energy = (np.interp(cap * peak_w, caps_w, [*share, 1]) for share in shares)
            rows.append((gpu, 100 * (1 - speed), 100 * (1 - energy), 100 * uncapped_w / peak_w))
    if not rows:
        raise InputError(f"no card was measured near a cap of {cap}; give a share, such as 0.65")
    jobs = pd.DataFrame(rows, columns=["GPU", SPEED_LOST, ENERGY_SAVED, "Draw (% of peak)"])
    return jobs.groupby("GPU", as_index=False).median()


@cache
def left_out(model: str, fit_gamma: bool = False) -> pd.DataFrame:
    """`fitting.misses` of every run, as predicted by a model that has not seen the run's card.

    The reports' two models keep the reports' γ, unless it is to be fitted to the other cards.
    """
    built_in = load_scenario("h100").gpus
    idle_w = {card: built_in[name].idle_w for card, name in fitting.MEASURED_CARDS.items()}
    runs = gpu_caps().assign(idle_w=lambda runs: runs["gpu"].map(idle_w))
    parts = []
    for gpu, own in runs.groupby("gpu"):
        others = runs[runs["gpu"] != gpu]
        if model == MEASURED:
            predicted = fitting.predict(own, fitting.fit_gpu_constants(others))
        else:
            gamma = _fitted_gamma(others, model) if fit_gamma else REPORTS_GAMMA
            predicted = _reports_prediction(own, model, gamma)
        parts.append(fitting.misses(own, *predicted))
    return pd.concat(parts)


def error_on_unseen_cards() -> pd.DataFrame:
    """The mean miss of `measured` on a card that it was not fitted to, in points.

    There is a row for each of `fitting.RANGES`. The columns `energy` and `speed` are for all runs,
    and `worst_energy` and `worst_speed` are for the card with the largest miss.
    """
    by_card = fitting.mean_misses(left_out(MEASURED), ["range", "gpu"])[["energy", "speed"]]
    worst = by_card.groupby("range").max().add_prefix("worst_")
    return fitting.mean_misses(left_out(MEASURED), "range").join(worst)


def miss_table(quantity: str) -> pd.DataFrame:
    """Each model's mean miss in "energy" or "speed".

    The last column is for light jobs. The others are for busy jobs at caps from 50%.
    """
    variants = {model: left_out(model) for model in MODELS}
    variants |= {f"{model}, γ fitted": left_out(model, True) for model in (POWER_LIMIT, PRINTED)}
    rows = []
    for name, runs in variants.items():
        usual = runs[runs["range"] == fitting.USUAL]
        by_card = fitting.mean_misses(usual, "gpu")[quantity].to_dict()
        by_range = fitting.mean_misses(runs, "range")[quantity]
        overall, light = by_range[fitting.USUAL], by_range[fitting.LIGHT]
        rows.append({"Model": name, "All cards": overall, **by_card, "Light jobs": light})
    return pd.DataFrame(rows)


def by_cap(model: str = MEASURED) -> pd.DataFrame:
    """The busy jobs' mean response and a model's mean prediction, by card and by step of the cap.

    The columns are percentages. Caps that round to the same 5% of the peak make one step.
    """
    runs = left_out(model)
    runs = runs[runs["range"] != fitting.LIGHT]
    lost, saved = 100 * (1 - runs["speed"]), 100 * (1 - fitting.energy_of(runs))
    table = pd.DataFrame(
        {
            "cap": 100 * runs["cap_w"] / runs["peak_w"],
            "speed_lost": lost,
            "energy_saved": saved,
            "predicted_speed_lost": lost - runs["speed_miss"],
            "predicted_energy_saved": saved - runs["energy_miss"],
        }
    )
    steps = (table["cap"] / 5).round().rename("step")
    return table.groupby([runs["gpu"], steps]).mean().reset_index("gpu")


def deep_caps() -> pd.DataFrame:
    """The measured and the predicted response at each card's lowest cap, if that is under half."""
    lowest = by_cap().groupby("gpu").head(1)
    lowest = lowest[lowest["cap"] < 100 * fitting.USUAL_CAP]
    names = {
        "gpu": "GPU",
        "cap": "Cap (%)",
        "energy_saved": ENERGY_SAVED,
        "predicted_energy_saved": "Predicted saving (%)",
        "speed_lost": SPEED_LOST,
        "predicted_speed_lost": "Predicted loss (%)",
    }
    return lowest[list(names)].rename(columns=names).reset_index(drop=True)


def highest_cap_with_no_saving(peak_w: float) -> float:
    """The share of the peak up to which no busy job saves energy on a default card."""
    caps, draws = np.arange(5, 100) / 100, np.linspace(fitting.BUSY_DRAW, 1, 41)
    _, energy = fitting.gpu_response(Gpu(idle_w=0, peak_w=peak_w), draws[:, None], caps * peak_w)
    return float(caps[(energy < 1).any(axis=0).argmax() - 1])


def production() -> pd.DataFrame:
    """What a cap would save on the production GPUs, and the one load that saves as much."""
    draws = production_draws()
    both = draws.to_numpy()
    groups = {"Both clusters": both}
    groups |= {name.removesuffix("_w").title(): draws[name].to_numpy() for name in draws.columns}
    groups |= {f"Both, GPUs above {watts} W": both[both > watts] for watts in (80, 150)}
    return pd.DataFrame(
        {
            "GPUs": name,
            "Matching gpu_util": fitting.fit_gpu_util(watts),
            ENERGY_SAVED: 100 * fitting.production_saving(watts),
            "Mean draw (W)": watts.mean(),
        }
        for name, watts in groups.items()
    )


def _busy_jobs(runs: pd.DataFrame) -> Any:
    busy = runs[fitting.range_of(runs) != fitting.LIGHT]
    return busy.groupby(["gpu", "workload", "top_cap_w", "uncapped_w"])


def _reports_prediction(runs: pd.DataFrame, model: str, gamma: float) -> tuple[Floats, Floats]:
    """Speed and energy under `power-limit` or the printed formula, at each job's measured draw."""
    idle_w, peak_w, cap_w = (runs[name].to_numpy() for name in ("idle_w", "peak_w", "cap_w"))
    curve = (idle_w, peak_w, gamma)
    uncapped_w = np.maximum(runs["uncapped_w"].to_numpy(), idle_w)
    load = laws.highest_gpu_load(uncapped_w, *curve)
    if model == PRINTED:
        speed = laws.documented_gpu_speed(cap_w, peak_w, gamma)
    else:
        speed = laws.limited_gpu_speed(load, laws.highest_gpu_load(cap_w, *curve))
    return speed, laws.gpu_watts(load * speed, *curve) / uncapped_w / speed


def _fitted_gamma(runs: pd.DataFrame, model: str) -> float:
    """The γ with the least misses in the very range that the models are scored on."""
    usual = runs[fitting.range_of(runs) == fitting.USUAL]
    observed = np.array([usual["speed"], fitting.energy_of(usual)])

    def miss(gamma: float) -> float:
        return float(np.abs(_reports_prediction(usual, model, gamma) - observed).mean())

    return float(optimize.minimize_scalar(miss, bounds=(1, 10), args=(), method="bounded").x)
