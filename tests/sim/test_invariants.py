"""What holds on any small cluster, with every feature mixed."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import JOULES_PER_KWH, assert_same_bits, cluster, gpu_node, job, node, replay

from joulie_repro import load_scenario

INSTANT_S = 1e-6


def table(**choices):
    return st.fixed_dictionaries({key: st.sampled_from(some) for key, some in choices.items()})


GROUP = table(count=[3, 2], cores=[8, 16], memory_gib=[None, 16], network_gbps=[None, 10])
POLICY = table(
    cpu_eco_cap=[0.5, 0.9],
    gpu_eco_cap=[0.3, 0.8],
    static_fraction=[0, 0.7],
    queue_base_fraction=[0, 0.5],
    queue_jobs_per_node=[0.5, 2],
    queue_interval_s=[3, 0.7, 20],
)
ARTEFACTS = table(
    idle_discount=[0.5, 0],
    stale_load=[True, False],
    host_throttle=[True, False],
    phantom_load_per_pod=[0.12, 0],
    tail_s=[8, 0],
    count_waiting=[False, True],
)
CLOCKS = st.sampled_from([{}, {"tick_s": 1.5}, {"tick_s": 1, "api_calls_per_s": 1}])
LATER_FEATURES = st.fixed_dictionaries(
    {
        "queue": st.sampled_from(["backfill", "skip"]),
        "sleep": table(after_idle_real_s=[4, 0], wake_real_s=[3, 0], spare_nodes=[0, 1]),
        "sharing": table(
            allocation=["shared", "shared", "whole-node"],
            interference=[0.3, 0],
            cores_kept_per_gpu=[0, 1],
        ),
        "accounts": table(unit=["ppu", "cores"], limits=[{"lab": 17}, {}]),
    }
)
JOB = table(
    submit_s=[0, 1, 2, 3, 6, 9, 20, 40],
    cores=[8, 4, 1, 3.33],
    gpus=[0, 1, 2],
    memory_gib=[0, 6, 16],
    network_gbps=[0, 6],
    cpu_s=[10, 3, 0.5, 21],
    cpu_util=[1, 0.3],
    gpu_util=[1, 0.3],
    requested_s=[0, 30],
    account=["lab", "other"],
    performance=[None, False],
    nodes=[1, 1, 2],
)


@st.composite
def cases(draw):
    """A scenario, its jobs and its baselines."""
    model = draw(st.sampled_from(["power-limit", "as-run", "documented", "measured"]))
    groups = [node(**draw(GROUP)), gpu_node(**draw(GROUP))]
    keys = {"model": model, "policy": draw(POLICY), "assume": {"performance_ratio": 0.6}}
    keys |= draw(table(max_jobs_per_node=[None, 2], time_scale=[1, 2]))
    rows = draw(st.lists(JOB, min_size=6, max_size=16))
    jobs = pd.DataFrame(job(**row, gpu_s=7 * row["gpus"]) for row in rows)
    if model == "as-run":
        keys["as_run"] = draw(ARTEFACTS) | draw(CLOCKS)
        return cluster(*groups, **keys), jobs.assign(nodes=1), "ABC"
    groups[0]["speed"] = draw(st.sampled_from([1, 2]))
    return cluster(*groups, **keys, **draw(LATER_FEATURES)), jobs, "ABCDE"


@settings(max_examples=60)
@given(cases())
def test_every_run_obeys_the_rules(case):
    source, table, baselines = case
    scenario = load_scenario(source)
    details = replay(scenario, table, list(baselines))
    table = table.set_axis(range(1, len(table) + 1))
    for run in details.runs.itertuples():
        jobs, held, power, switches, nodes = (
            getattr(details, name).query(f"baseline == '{run.baseline}'")
            for name in ("jobs", "allocations", "power", "switches", "nodes")
        )
        check_jobs_end_once(run, jobs, held, table, scenario)
        check_no_node_is_overfilled(held, table, scenario)
        check_no_job_runs_where_it_may_not(run, jobs, held, switches)
        check_energy(run, power, nodes, held, table, scenario)


def check_jobs_end_once(run, jobs, held, table, scenario):
    jobs = jobs.set_index("job").sort_index()
    assert jobs.index.tolist() == table.index.tolist()
    assert (jobs["start_s"] >= jobs["submit_s"] - INSTANT_S).all()
    assert jobs["end_s"].max() + scenario.artefacts.tail_s == pytest.approx(run.wall_s)
    assert held.groupby("job")["node"].nunique().tolist() == table["nodes"].tolist()
    for resource in ("cores", "gpus"):
        assert np.allclose(held.groupby("job")[resource].sum(), table[resource])
    if not scenario.artefacts.tick_s:
        shortest_s = np.maximum(table["cpu_s"] / scenario.nodes[0].speed, table["gpu_s"])
        assert (jobs["end_s"] - jobs["start_s"] >= shortest_s - INSTANT_S).all()


def check_no_node_is_overfilled(held, table, scenario):
    jobs = table.loc[held["job"]]
    start_s, end_s, place = (held[column].to_numpy() for column in ("start_s", "end_s", "node"))
    # [i, j]: whether allocation j is held just after allocation i starts
    running = (start_s <= start_s[:, None] + INSTANT_S) & (start_s[:, None] + INSTANT_S < end_s)
    beside = running & (place == place[:, None])
    groups = pd.DataFrame(group.model_dump() for group in scenario.nodes).set_index("name")
    groups = groups.loc[held["group"]]

    def within(amounts, limit):
        return not (beside @ np.asarray(amounts, float) > np.asarray(limit, float) + 1e-9).any()

    assert within(held["cores"], groups["cores"])
    assert within(held["gpus"], groups["gpus"])
    assert within(jobs["network_gbps"] / jobs["nodes"], groups["network_gbps"])
    if scenario.model != "as-run":
        assert within(jobs["memory_gib"] / jobs["nodes"], groups["memory_gib"])
    is_whole = scenario.sharing.allocation == "whole-node"
    assert within(np.ones(len(held)), 1 if is_whole else scenario.max_jobs_per_node)
    kept = groups["gpus"] * scenario.sharing.cores_kept_per_gpu
    assert within(held["cores"] * (jobs["gpus"] == 0).to_numpy(), groups["cores"] - kept)
    cost = groups["speed"].to_numpy() if scenario.accounts.unit == "ppu" else 1
    for account, limit in scenario.accounts.limits.items():
        charged = held["cores"].to_numpy() * cost * (jobs["account"] == account).to_numpy()
        assert (running @ charged <= limit + 1e-6).all()


def check_no_job_runs_where_it_may_not(run, jobs, held, switches):
    """No performance job is ever on a capped node, and no job at all on a sleeping one."""
    if run.baseline == "E":
        return
    if run.baseline != "D":
        held = held[held["job"].isin(jobs.query("performance and not demoted")["job"])]
    for place, its in switches.groupby("node"):
        times_s = [*sorted(its["time_s"]), np.inf]
        here = held[held["node"] == place]
        for on_s, off_s in zip(times_s[::2], times_s[1::2], strict=False):
            overlap_s = here["end_s"].clip(upper=off_s) - here["start_s"].clip(lower=on_s)
            assert (overlap_s < INSTANT_S).all()


def check_energy(run, power, nodes, held, table, scenario):
    kwh_per_joule = scenario.time_scale / JOULES_PER_KWH
    lasts_s = np.diff(power["time_s"].clip(upper=run.wall_s), append=run.wall_s)
    assert power["total_w"] @ lasts_s * kwh_per_joule == pytest.approx(run.energy_kwh)
    assert nodes["energy_kwh"].sum() == pytest.approx(run.energy_kwh)
    if scenario.model != "as-run":
        assert run.artefact_kwh == 0
    if (
        scenario.model == "power-limit"
        and run.baseline == "A"
        and not scenario.sharing.interference
    ):
        # A node adds 200 W times its load, and a GPU 400 W times its load squared.
        jobs = table.loc[held["job"]].set_axis(held.index)
        speed = held["group"].map({group.name: group.speed for group in scenario.nodes})
        cpu_s = jobs["cpu_s"] / speed.groupby(held["job"]).transform("min")
        cores = held["group"].map({group.name: group.cores for group in scenario.nodes})
        cpu_joules = 200 * held["cores"] / cores * jobs["cpu_util"] * cpu_s
        gpu_joules = 400 * held["gpus"] * jobs["gpu_util"] ** 2 * jobs["gpu_s"]
        assert run.work_kwh == pytest.approx((cpu_joules + gpu_joules).sum() * kwh_per_joule)
    assert run.avg_power_w <= run.peak_power_w + 1e-6
    if scenario.model != "as-run" and run.baseline != "D":
        floor_w = 100 * scenario.node_count + 50 * scenario.gpu_count
        assert run.idle_kwh == pytest.approx(floor_w * run.wall_s * kwh_per_joule)
        assert run.energy_kwh > run.idle_kwh


@pytest.mark.filterwarnings("ignore:.*(no effect|is raised|lowest cap)")
@settings(max_examples=30)
@given(cases(), st.data())
def test_a_run_has_the_same_bits_alone_or_in_a_batch(case, data):
    scenario, jobs, baselines = case
    points = [
        {"policy.cpu_eco_cap": 0.6, "policy.queue_interval_s": 2.0, "gpus.square.gamma": 1.5},
        {"policy.cpu_eco_cap": 0.7, "policy.queue_interval_s": 5.0, "gpus.square.gamma": 2.0},
    ]
    batch = replay(scenario, jobs, list(baselines), seeds="1-3", repeats=2, sweep=points)
    for baseline in baselines:
        seed, point = data.draw(st.integers(1, 3)), data.draw(st.sampled_from(points))
        alone = replay(scenario, jobs, baseline, seeds=seed, sweep=[point])
        names = alone.runs.loc[0, :"repeat"]
        for field in fields(alone):
            in_batch = getattr(batch, field.name)
            its_rows = in_batch[(in_batch[names.index] == names).all(axis=1)]
            assert_same_bits(its_rows, getattr(alone, field.name))
