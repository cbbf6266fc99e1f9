import os

import pytest
from scipy.optimize import milp

from joulie_repro.studies.budget import knapsack


def test_it_beats_greed_and_takes_one_item_of_a_group():
    chosen = knapsack.solve_knapsack(
        values=[5, 3, 3, 3.5], groups=[0, 1, 2, 2], demands=[[6], [5], [1], [5]], limits=[6]
    )
    assert chosen == [1, 2]


@pytest.mark.filterwarnings("error")
def test_the_solver_is_silent_and_standard_output_comes_back(monkeypatch, capfd):
    def noisy_milp(*arguments, **keywords):
        os.write(1, b"a debug line\n")
        return milp(*arguments, **keywords)

    monkeypatch.setattr(knapsack, "milp", noisy_milp)
    knapsack.solve_knapsack([2, 1], [0, 0], [[2], [1]], [1])
    os.write(1, b"ours\n")
    assert capfd.readouterr() == ("ours\n", "")
