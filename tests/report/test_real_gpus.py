import numpy as np
import pandas as pd
import pytest

from joulie_repro.report import real_gpus

CAPS = pd.Series(np.linspace(0.35, 1, 12))


@pytest.mark.parametrize("gamma", [0.5, 1.5, 4, 30])
def test_the_fit_recovers_a_known_gamma(gamma):
    assert real_gpus.fit_gamma(CAPS, CAPS ** (1 / gamma)) == pytest.approx(gamma, rel=1e-3)


def test_the_fit_bears_noise():
    noise = np.random.default_rng(0).normal(0, 0.005, CAPS.size)
    assert real_gpus.fit_gamma(CAPS, CAPS**0.4 + noise) == pytest.approx(2.5, rel=0.03)


def test_heavy_jobs_lose_less_than_the_formula_says_and_save_energy():
    heavy = real_gpus.measured_at(0.65).query("Load == 'heavy'")
    assert heavy["GPU"].tolist() == ["V100", "A40"]
    assert heavy["Speed lost (%)"].between(9, 20).all()
    assert heavy["Energy saved (%)"].between(15, 25).all()
    assert (real_gpus.fits().query("`Fitted to` != 'all caps'")["γ"] > 1.5).all()


def test_a_larger_gamma_lowers_the_documented_cost_of_a_cap():
    table = real_gpus.h100_with_gammas([4.0, 1.5], "1-3").query("Model == 'documented'")
    assert table["γ"].tolist() == [1.5, 4]
    assert table["Energy (%)"].iloc[0] > table["Energy (%)"].iloc[1] > 0
