"""The shipped constants are what the fitting code gives for the shipped data."""

import pytest

from joulie_repro import fit_gpu, fitting, load_scenario
from joulie_repro.hardware import Gpu
from joulie_repro.measurements import GPU_CAPS, cpu_frequencies, gpu_caps, production_draws
from joulie_repro.sim import measured

BUILT_IN = load_scenario("h100").gpus


def test_the_default_gpu_constants():
    default = Gpu(idle_w=50, peak_w=300)
    shipped = default.model_dump(include=set(fitting.GPU_CONSTANTS))
    shipped["burst_w"] = default.burst_share * default.peak_w
    assert shipped == pytest.approx(fitting.fit_gpu_constants(gpu_caps()), rel=0.01)


@pytest.mark.parametrize("card", fitting.MEASURED_CARDS)
def test_the_constants_of_each_built_in_card(card):
    keys = {"peak_w", "min_cap_w", *fitting.GPU_CONSTANTS}
    shipped = BUILT_IN[fitting.MEASURED_CARDS[card]].model_dump(include=keys)
    assert shipped == pytest.approx(fit_gpu(GPU_CAPS, card).gpu.model_dump(include=keys), rel=0.01)


def test_the_cpu_constants():
    fitted = fitting.fit_cpu_constants(cpu_frequencies().query("source == 'archer2'"))
    assert fitted == pytest.approx(
        (measured.CLOCK_BOUND_SHARE, measured.CLOCK_ELASTICITY), abs=0.005
    )


def test_the_production_load():
    fitted = fitting.fit_gpu_util(production_draws().to_numpy())
    assert fitted == pytest.approx(measured.PRODUCTION_GPU_UTIL, abs=0.005)
