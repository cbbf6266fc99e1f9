"""The constants that the model and workload pages type out are those of the code."""

import pytest
from support import ROOT

from joulie_repro.hardware import BURST_W, SMALLEST_MEASURED_PEAK_W, Gpu
from joulie_repro.kinds import CPU_SENSITIVITY, KINDS
from joulie_repro.sim import measured
from joulie_repro.sim.as_run import control_loop, harness, laws, physics
from joulie_repro.workload import generator

GPU = Gpu(idle_w=50, peak_w=400)
SHARE, ELASTICITY = measured.CLOCK_BOUND_SHARE, measured.CLOCK_ELASTICITY
PREPROCESS, ANALYTICS, *WITH_GPUS = CPU_SENSITIVITY

PASSAGES = [
    f"| `burst_w` | {BURST_W} W |",
    f"| `sharpness` | {GPU.sharpness} |",
    f"| `knee` | {GPU.knee} |",
    f"| `steepness` | {GPU.steepness} |",
    f"A card of under {SMALLEST_MEASURED_PEAK_W} W",
    f"it is {measured.PRODUCTION_GPU_UTIL}.",
    rf"1 + {SHARE}\,s",
    rf"\min\left({measured.STEEPEST_CLOCK_EXPONENT},\ \frac{{{ELASTICITY}\ ",
    f"draws {ELASTICITY}% fewer watts",
    f"The constants {SHARE} and {ELASTICITY} are",
    f"{PREPROCESS:.2f} for `cpu_preprocess`, {ANALYTICS:.2f} for `cpu_analytics`",
    *(f"{sensitivity:.2f} for the two kinds that use GPUs" for sensitivity in WITH_GPUS),
    rf"{laws.CPU_IDLE_W:g} + {laws.CPU_PEAK_W - laws.CPU_IDLE_W:g}\,(u\,a)^{{{laws.ALPHA}}}",
    f"f^{{{laws.BETA}}}",
    f"$f = {laws.LOWEST_FREQUENCY}$",
    f"$f = {laws._KNEE}$",
    f"rises to {physics._DISCOUNTED_BELOW_LOAD}",
    f"over {harness._ECO_CPU_CAP_W:g} W when idle",
    f"over {harness._PERFORMANCE_CPU_CAP_W:g} W when idle",
    f"a burst of {control_loop.BURST}",
    f"at most {control_loop.DEADLINE_S:g} s",
]


@pytest.mark.parametrize("passage", PASSAGES)
def test_the_page_has_the_codes_constant(passage):
    assert passage in (ROOT / "book" / "model.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", range(len(KINDS)), ids=KINDS)
def test_the_workload_page_has_the_generators_medians(kind):
    minutes, cores = round(generator._DURATION_S[kind, 0] / 60, 1), generator._CORES[kind, 0]
    row = f"| `{KINDS[kind]}` | {minutes:g} min | {cores:g} |"
    assert row in (ROOT / "book" / "workload.md").read_text(encoding="utf-8")
