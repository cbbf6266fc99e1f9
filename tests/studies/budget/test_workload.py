import numpy as np
import pytest

from joulie_repro.errors import InputError
from joulie_repro.studies.budget import parallel_workload


def test_the_workload_has_the_stated_shape():
    jobs = parallel_workload(1, 20_000, 100, load=0.6)
    assert set(jobs["cores"]) == {1, 2, 4, 8, 16, 32, 64}
    assert jobs["cpu_s"].median() == pytest.approx(600, rel=0.05)
    assert np.log(jobs["cpu_s"]).std() == pytest.approx(1.5, rel=0.03)
    assert (jobs["requested_s"] / jobs["cpu_s"]).between(1, 5).all()
    assert jobs["submit_s"].is_monotonic_increasing
    work = (jobs["cores"] * jobs["cpu_s"]).sum()
    assert work / (100 * jobs["submit_s"].max()) == pytest.approx(0.6, rel=0.01)


def test_the_seed_decides_the_workload():
    assert parallel_workload(1, 50, 8).equals(parallel_workload(1, 50, 8))
    assert not parallel_workload(1, 50, 8).equals(parallel_workload(2, 50, 8))


@pytest.mark.parametrize(
    ("name", "value"),
    [("seed", -1), ("jobs", 0), ("jobs", 10**9), ("processors", 2.5), ("load", 70), ("load", 0)],
)
def test_bad_input_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name} is {value}; give"):
        parallel_workload(**{"seed": 1, "jobs": 10, "processors": 8} | {name: value})
