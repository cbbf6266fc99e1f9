"""The constants that the model page types out are those of the code."""

import pytest
from support import ROOT

from joulie_repro.hardware import BURST_W, SMALLEST_MEASURED_PEAK_W, Gpu
from joulie_repro.kinds import CPU_SENSITIVITY
from joulie_repro.sim import measured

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
]


@pytest.mark.parametrize("passage", PASSAGES)
def test_the_page_has_the_codes_constant(passage):
    assert passage in (ROOT / "book" / "model.md").read_text(encoding="utf-8")
