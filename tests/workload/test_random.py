import csv

import numpy as np
import pytest
from support import DATA

from joulie_repro.workload.draws import Draws
from joulie_repro.workload.stream import Stream

with (DATA / "random_vectors.csv").open() as file:
    VECTORS = list(csv.DictReader(file))


def follow(draw, count):
    values, at = [], 0
    for _ in range(count):
        values.append(draw.value[at])
        at = draw.end[at]
    return values


@pytest.mark.parametrize("row", VECTORS, ids=lambda row: f"{row['draw']}-{row['seed']}")
def test_draws_match_go(row):
    name, _, count = row["draw"].partition("_sum_")
    outputs = Stream(int(row["seed"])).peek(110_000 if count else 50)
    expected = [row[column] for column in ("first", "second", "third") if row[column]]
    draws = Draws(outputs)
    if name == "int63":
        assert outputs[:3].tolist() == [int(value) for value in expected]
    elif name == "below5":
        values, _ = draws.below(np.full(3, 5), np.arange(3))
        assert values.tolist() == [int(value) for value in expected]
    else:
        values = follow(getattr(draws, name), int(count or 3))
        found = [np.cumsum(values)[-1]] if count else values
        assert found == pytest.approx([float(value) for value in expected], rel=1e-12)


def test_skipping_continues_the_same_stream():
    whole = Stream(9).peek(2000)
    stream = Stream(9)
    stream.skip(100)
    stream.skip(1234)
    assert stream.peek(666).tolist() == whole[1334:].tolist()


def test_a_uniform_that_rounds_to_one_is_drawn_again():
    draws = Draws(np.array([2**63 - 1, 2**63 - 1, 2**61, 0]))
    assert (draws.uniform.value[0], draws.uniform.end[0]) == (0.25, 3)


def test_an_integer_that_would_be_biased_is_drawn_again():
    draws = Draws(np.array([2**63 - 1, 7 << 32, 0]))
    value, end = draws.below(np.array([5]), np.array([0]))
    assert (value.item(), end.item()) == (2, 2)
