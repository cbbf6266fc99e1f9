"""What must hold of the measured laws, for any valid card and CPU."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulie_repro.fitting import GPU_CONSTANTS, curve_of
from joulie_repro.hardware import Cpu, Gpu
from joulie_repro.sim import measured
from joulie_repro.sim.curves import CpuCurve, GpuCurve

ROUNDING = 1e-12
shares = st.floats(0, 1)
CAPS = np.linspace(0.05, 1, 39)


@st.composite
def gpus(draw):
    peak_w = draw(st.floats(1, 100_000))
    min_cap_w = peak_w * draw(st.floats(0.001, 1))
    ranges = GPU_CONSTANTS | {"burst_w": (0, peak_w)}
    own = st.fixed_dictionaries({}, optional={key: st.floats(*ranges[key]) for key in ranges})
    idle_w = min_cap_w * draw(st.floats(0, 0.999))
    return Gpu(idle_w=idle_w, peak_w=peak_w, min_cap_w=min_cap_w, **draw(own))


@st.composite
def cpus(draw):
    peak_w = draw(st.floats(0, 100_000))
    return Cpu(idle_w=peak_w * draw(shares), peak_w=peak_w, alpha=draw(st.floats(0.1, 10)))


def rises(values):
    return (np.diff(values) >= -ROUNDING * values[1:]).all()


@given(gpus(), shares)
def test_a_gpu_keeps_its_bounds_and_gains_from_a_higher_cap(gpu, load):
    cap_w, curve = np.array([gpu.cap_w(cap) for cap in CAPS]), curve_of(GpuCurve, gpu)
    speed, watts = measured.gpu_speed(load, cap_w, curve), measured.gpu_watts(load, cap_w, curve)
    assert ((gpu.idle_w <= watts) & (watts <= cap_w)).all()
    assert ((speed > 0) & (speed <= 1)).all()
    assert rises(speed)
    assert rises(watts)
    assert speed[-1] == 1
    assert watts[-1] == min(gpu.idle_w + (gpu.peak_w - gpu.idle_w) * load, gpu.peak_w)


@given(cpus(), shares, shares)
def test_a_cpu_keeps_its_bounds_and_gains_from_a_higher_clock(cpu, load, sensitivity):
    curve = curve_of(CpuCurve, cpu)
    speed, watts = (
        measured.cpu_speed(sensitivity, CAPS, curve),
        measured.cpu_watts(load, CAPS, curve),
    )
    assert ((cpu.idle_w <= watts) & (watts <= cpu.peak_w * (1 + ROUNDING))).all()
    assert (speed > 0).all()
    assert rises(speed)
    assert rises(watts)
    assert speed[-1] == 1
    assert watts[-1] == pytest.approx(cpu.idle_w + (cpu.peak_w - cpu.idle_w) * load**cpu.alpha)


def test_a_gpu_by_hand():
    # n = 0.5 and B = 0.75. At c = 0.25, the smooth term is (1 + 0.75) / (1 + 3) = 7/16.
    gpu = Gpu(idle_w=0, peak_w=400, min_cap_w=100, burst_w=200, sharpness=1, knee=0.25, steepness=2)
    curve = curve_of(GpuCurve, gpu)
    assert measured.gpu_watts(0.5, 100, curve) == pytest.approx(200 * 7 / 16)
    assert measured.gpu_speed(0.5, 100, curve) == pytest.approx(1 / (1 + (9 / 7) ** 2))


def test_a_small_card_responds_like_the_smallest_measured_one():
    small, smallest = (curve_of(GpuCurve, Gpu(idle_w=w / 10, peak_w=w)) for w in (70, 250))
    assert measured.gpu_speed(0.8, 42, small) == pytest.approx(
        measured.gpu_speed(0.8, 150, smallest)
    )
