import pytest
from support import by_job, cluster, job, node, replay

from joulie_repro.studies import ownership


@pytest.mark.parametrize("new_ppu", [2, 3.2])
def test_equal_performance_gets_equal_work_under_a_ppu_limit_and_not_a_core_limit(new_ppu):
    received = ownership.work_received(ownership.shared_cluster(new_ppu), "1-3")
    assert abs(ownership.advantage(received, "ppu").value) < 5
    assert ownership.advantage(received, "cores").value > 20
    assert (received["cores"].sum(axis=1) <= 200 + 1e-6).all()  # no more than the cluster can do
    assert (received["ppu"] <= 100 + 1e-6).all(axis=None)


def test_a_ppu_weight_makes_work_cost_the_same_on_every_node():
    prices = ownership.price_of_work(ownership.shared_cluster(2))
    assert prices["Billed by cores"].tolist() == [1, 0.5]
    assert prices["Billed by PPUs"].tolist() == [1, 1]


def test_the_fair_eco_weight_bills_a_capped_job_as_an_uncapped_one():
    scenario = cluster(node(count=2), model="measured", policy={"cpu_eco_cap": 0.65})
    for kind, weight in ownership.eco_weights([0.65]).itertuples(index=False):
        details = replay(scenario, [job(100, cores=20, kind=kind)], "B")
        assert weight * by_job(details, "end_s")[0] == pytest.approx(100)
