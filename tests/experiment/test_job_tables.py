import pandas as pd
import pytest
from support import assert_same_bits, cluster, job, node

from joulie_repro import InputError, simulate

TWO_PARTITIONS = cluster(
    node("small", count=2, partitions=["short"]),
    node("large", count=4, cores=20, partitions=["long"]),
    policy={"static_fraction": 0.3},
    assume={"performance_ratio": 0.5},
)
# Each seed's table has columns that the others lack, and the second is not in arrival order.
JOBS_BY_SEED = {
    1: [job(), job(50, cores=20)],
    2: [job(submit_s=30, partition="long"), job(70, partition="short", requested_s=90)],
    3: [{"submit_s": 0, "cores": 80, "cpu_s": 10 + n} for n in range(8)],
    4: [job(cores=30, nodes=3)],
}


@pytest.mark.filterwarnings("ignore:the node groups name partitions")
def test_seeds_whose_tables_differ_in_their_columns_give_what_each_gives_alone():
    def runs(seeds):
        return simulate(
            TWO_PARTITIONS,
            jobs=lambda seed: pd.DataFrame(JOBS_BY_SEED[seed]),
            seeds=seeds,
            baselines="B",
            repeats=2,
        )

    together = runs("1-4")
    assert_same_bits(together, pd.concat([runs(seed) for seed in JOBS_BY_SEED]))
    assert together.query("demoted_jobs > 0")["seed"].unique().tolist() == [3]


def test_a_refusal_counts_the_jobs_of_one_table_however_many_runs_there_are():
    jobs = pd.DataFrame([job(), job(cores=30, performance=True), job(cores=30, performance=True)])
    scenario = cluster(node(count=4), policy={"static_fraction": 0.25})
    with pytest.raises(InputError, match=r"^job 2 .* baseline B.*\(2 jobs in all\)$"):
        simulate(scenario, jobs=jobs, baselines="B", seeds="1-5", repeats=3)


def test_the_limit_on_allocations_holds_for_each_run_and_not_for_their_sum(monkeypatch):
    monkeypatch.setattr("joulie_repro.experiment.admission.MAX_ALLOCATIONS", 3)
    scenario = cluster(node(count=2))
    runs = simulate(scenario, jobs=pd.DataFrame([job()] * 3), baselines="A", seeds="1-4")
    assert runs["wall_s"].tolist() == [200] * 4
    with pytest.raises(InputError, match="take 4 nodes in all"):
        simulate(scenario, jobs=pd.DataFrame([job()] * 4), baselines="A", seeds="1-4")
