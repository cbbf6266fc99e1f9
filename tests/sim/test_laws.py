import numpy as np
import pytest

from joulie_repro.sim import laws

H100 = {"idle_w": 80, "peak_w": 400, "gamma": 1.5}


def test_cpu_laws():
    assert laws.cpu_watts(np.array([0, 1]), 1, 120, 960, 1.15, 1.3) == pytest.approx([120, 960])
    assert laws.cpu_watts(0.25, 0.5, 100, 500, alpha=0.5, beta=2) == pytest.approx(150)
    assert laws.cpu_speed(0.8, np.array([0.7, 0.9])) == pytest.approx([0.86, 0.82])


def test_the_highest_load_draws_exactly_the_cap():
    caps_w = np.array([200, 260, 400])
    assert laws.gpu_watts(laws.highest_gpu_load(caps_w, **H100), **H100) == pytest.approx(caps_w)


def test_the_printed_formula_loses_a_quarter_at_a_65_percent_cap():
    assert laws.documented_gpu_speed(260, 400, 1.5) == pytest.approx(0.7504, abs=5e-5)


def test_a_limit_slows_only_a_job_that_would_pass_it():
    speeds = laws.limited_gpu_speed(np.array([0, 0.3, 0.6, 0.8, 1]), highest_load=0.6)
    assert speeds == pytest.approx([1, 1, 1, 0.75, 0.6])
