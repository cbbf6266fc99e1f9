import math

import numpy as np
import pytest

from joulie_repro.report import wording
from joulie_repro.report.cells import cell_text
from joulie_repro.report.statistics import Estimate


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ((-9.8, -12, 1), "saves 9.8% (95% interval −1.0 to 12.0)"),
        ((1.2, 0.5, 2), "costs 1.2% more (95% interval 0.5 to 2.0)"),
        ((-0.04, -0.3, 0.2), "saves 0.0% (95% interval −0.2 to 0.3)"),
        ((-5, math.nan, math.nan), "saves 5.0% (these seeds give no interval)"),
    ],
)
def test_an_effect_is_true_whichever_way_it_goes(change, text):
    assert wording.energy_effect_with_interval(Estimate(*change)) == text


def test_a_cell_has_an_interval_only_if_there_is_one():
    estimates = [(1, -0.5, 2.5), (1, math.nan, math.nan), (math.nan,) * 3]
    cells = [wording.with_interval(Estimate(*estimate)) for estimate in estimates]
    assert cells == ["1.0 (−0.5 to 2.5)", "1.0", "–"]


def test_seeds_and_spans():
    texts = [wording.seeds_text(seeds) for seeds in ([4], [1, 2, 3], [1, 3, 2], range(0, 40, 2))]
    assert texts == ["seed 4", "seeds 1–3", "seeds 1, 3 and 2", "20 seeds"]
    assert (wording.span([3, -1, 2]), wording.span([1.01, 1.02])) == ("−1.0 to 3.0", "1.0")


def test_cells():
    cells = [1234, 1234.567, -0.001, np.True_, math.nan, None, "a\nb"]
    texts = ["1,234", "1,234.57", "0.00", "yes", "–", "–", "a b"]
    assert [cell_text(cell, 2) for cell in cells] == texts
