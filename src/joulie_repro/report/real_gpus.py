"""The reports' cap formula against measured GPUs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

from joulie_repro.arrays import Floats
from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import compare
from joulie_repro.settings import DATA, Seeds
from joulie_repro.sim.laws import documented_gpu_speed

# The H100 NVL accepts no cap under half of its peak, so the second range is the one that matters.
FIT_RANGES = {"all caps": 0.0, "caps from 50%": 0.5}


def measurements() -> pd.DataFrame:
    """The Zeus measurements, with each cap as a share of the card's highest."""
    table = pd.read_csv(DATA / "gpu_cap_response.csv")
    return table.assign(gpu=table["gpu"].str.upper(), cap=table["cap_w"] / table["max_cap_w"])


def fit_gamma(cap: "pd.Series[float]", speed: "pd.Series[float]") -> float:
    """The γ for which cap^(1/γ) is nearest to the speeds, by least squares."""

    def formula(caps: Floats, gamma: float) -> Floats:
        return documented_gpu_speed(caps, 1, gamma)

    (gamma,), _ = curve_fit(formula, cap.to_numpy(), speed.to_numpy())
    return float(gamma)


def fits() -> pd.DataFrame:
    """γ for each card, load and range of caps, and the fit's worst miss in that range."""
    rows = []
    for (gpu, load), table in measurements().groupby(["gpu", "load"], sort=False):
        for label, lowest in FIT_RANGES.items():
            used = table[table["cap"] >= lowest]
            gamma = fit_gamma(used["cap"], used["speed_median"])
            miss = documented_gpu_speed(used["cap"].to_numpy(), 1, gamma) - used["speed_median"]
            worst = int(np.abs(miss).argmax())
            rows.append(
                (gpu, load, label, gamma, 100 * miss.iloc[worst], used["cap_w"].iloc[worst])
            )
    return pd.DataFrame(
        rows, columns=["GPU", "Load", "Fitted to", "γ", "Worst miss (points)", "At (W)"]
    )


def measured_at(cap: float) -> pd.DataFrame:
    """The median loss of speed and saving of energy at a cap, interpolated between measurements."""
    return pd.DataFrame(
        {
            "GPU": gpu,
            "Load": load,
            "Speed lost (%)": 100 * (1 - np.interp(cap, table["cap"], table["speed_median"])),
            "Energy saved (%)": 100
            * (1 - np.interp(cap, table["cap"], table["energy_ratio_median"])),
        }
        for (gpu, load), table in measurements().groupby(["gpu", "load"], sort=False)
    )


def h100_with_gammas(gammas: Iterable[float], seeds: Seeds) -> pd.DataFrame:
    """B against A on the `h100` experiment, with each γ in the GPU's curve and cap formula."""
    key = "gpus.h100-nvl.gamma"
    sweep = {"model": ["documented", "power-limit"], key: sorted(gammas)}
    changes = compare(simulate("h100", seeds=seeds, baselines="A,B", sweep=sweep))  # type: ignore[arg-type]
    columns = {
        "model": "Model",
        key: "γ",
        "energy_change_pct": "Energy (%)",
        "energy_change_low": "95% low",
        "energy_change_high": "95% high",
        "wall_change_pct": "Wall time (%)",
    }
    return changes.loc[changes["baseline"] == "B", list(columns)].rename(columns=columns)
