"""Users' power models, and nodes that wait for a slower one."""

import numpy as np
import pytest
from support import assert_same_bits, by_job, cluster, gpu_node, job, joules, replay

from joulie_repro import Caps, InputError, PowerModel, simulate

HALF = {"gpu_eco_cap": 0.5, "cpu_eco_cap": 0.5}
LINEAR = PowerModel(
    "linear",
    cpu_speed=lambda sensitivity, clock, cpu: clock,
    cpu_watts=lambda load, clock, cpu: cpu.idle_w + 200 * load * clock,
    gpu_speed=lambda load, cap_w, gpu: cap_w / gpu.peak_w,
    gpu_watts=lambda load, cap_w, gpu: cap_w,
)


def test_a_users_functions_give_the_speed_and_the_watts():
    details = replay(
        cluster(gpu_node(), policy=HALF), [job(10, gpus=1, gpu_s=20)], "E", model=LINEAR
    )
    assert details.runs["model"].item() == "linear"
    assert by_job(details, "end_s") == [40]
    assert joules(details, "gpu_kwh") == pytest.approx(40 * (225 + 50))
    assert joules(details) == pytest.approx(40 * (225 + 50) + 20 * 200 + 20 * 100)


def test_a_model_with_no_function_of_its_own_is_measured():
    options = {"settings": {"workload.jobs": 60}, "baselines": "A,C,E"}
    ours, built_in = (simulate("h100", model=m, **options) for m in (PowerModel(), "measured"))
    assert_same_bits(ours.drop(columns="model"), built_in.drop(columns="model"))


def test_a_node_that_waits_for_a_slower_one_draws_less():
    def cap_the_first(state):
        cap = np.where(state.rank == 0, 0.5, 1)
        return Caps(cpu=cap, gpu=cap)

    wide = job(10, cores=20, gpus=4, gpu_s=10)
    details = replay(
        cluster(gpu_node(count=2)), [wide], "", model=LINEAR, policies={"one": cap_the_first}
    )
    assert by_job(details, "end_s") == [20]
    capped_w, waiting_w = details.nodes["energy_kwh"] * 3.6e6 / 20
    assert capped_w == pytest.approx(100 + 100 + 2 * 225)
    assert waiting_w == pytest.approx(100 + 200 / 2 + 2 * (50 + 400 / 2))


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({"gpu_speed": lambda load, cap_w, gpu: 0 * load}, "gpu_speed .* returned 0;"),
        ({"cpu_watts": lambda load, clock, cpu: np.nan}, "cpu_watts .* returned nan"),
        ({"gpu_watts": lambda load, cap_w, gpu: np.ones((7, 2))}, r"the shape \(7, 2\)"),
        ({"cpu_speed": lambda clock: clock}, "cpu_speed .* raised TypeError"),
        ({"name": "measured"}, "its own name"),
    ],
)
def test_a_faulty_model_gets_one_clear_error(functions, message):
    with pytest.raises(InputError, match=message):
        replay(cluster(gpu_node()), [job(gpus=1, gpu_s=5)], "E", model=PowerModel(**functions))
