"""What `what_if` recommends, on clusters that can be worked by hand and on awkward inputs."""

import numpy as np
import pandas as pd
import pytest
from support import DATA, cluster, gpu_node, job, node

from joulie_repro import InputError, compare, load_scenario, simulate, what_if
from joulie_repro.advice import options, replays, tables, text, unknowns
from joulie_repro.fitting import DEEP, gpu_response
from joulie_repro.report.real_hardware import left_out

FAULTS = DATA / "faults"
DAY_S = 86_400


def ask(scenario, jobs, **keys):
    return what_if(FAULTS / scenario, FAULTS / jobs, **{"seeds": "1-3"} | keys)


def by_hand(scenario, jobs, **keys):
    return what_if(scenario, pd.DataFrame(jobs), **{"seeds": "1-3"} | keys)


def words(result):
    return " ".join([text.headline(result), *text.reasons(result)])


def row_of(result, kind):
    return result.options.set_index("kind", drop=False).loc[kind]


def test_it_recommends_the_greatest_saving_within_the_limit():
    # A clock f runs these jobs at the speed 0.25 + 0.75·f, with 200·f³ W above idle.
    jobs = [job(1000, kind="cpu_preprocess")] * 2
    site = {"price_per_kwh": 0.5, "co2_kg_per_kwh": 0.25, "pue": 2}
    keys = {"caps": [0.6, 0.9], "settings": {"cpus.linear.beta": 3}}
    loose, tight, none = (
        by_hand(cluster(node(count=2), site=site), jobs, slowdown_limit_pct=limit, **keys)
        for limit in (50, 10, 5)
    )
    assert (loose.best["cpu_cap"], tight.best["cpu_cap"]) == (0.6, 0.9)
    assert not none.settings["pays"].any()

    row, wall_s = loose.settings.iloc[0], 1000 / 0.7
    saved_joules = 400 * 1000 - 400 * 0.6**3 * wall_s
    mwh = saved_joules / wall_s * 8760 / 1e6
    expected = {
        "saved_pct": 100 * saved_joules / (200 * wall_s + 400_000),
        "saved_mwh_a_year": mwh,
        "saved_cost_a_year": 1000 * mwh,
        "saved_co2_t_a_year": mwh / 2,
        "slowdown_change_pct": 100 * (1 / 0.7 - 1),
        "capacity_lost_pct": 30,
        "peak_power_w": 200 + 400 * 0.6**3,
        "eco_nodes": 2,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert 'lower the CPU clock to 60% on the 2 nodes of "node"' in words(loose)
    assert "cpupower frequency-set --max $((full * 600 / 1000))" in text.lines_that_apply(loose)


def test_it_says_when_no_change_pays():
    result = by_hand(cluster(), [job(1000, kind="cpu_preprocess")], slowdown_limit_pct=1)
    assert result.best is None
    assert text.headline(result).startswith("No change pays")
    assert text.lines_that_apply(result) == []


def test_the_order_of_the_node_blocks_does_not_matter():
    one, other = (
        ask(name, "gpu-jobs.csv", caps=[0.6], eco_shares=[0.5, 1])
        for name in ("cluster.toml", "cluster-gpu-first.toml")
    )
    pd.testing.assert_frame_equal(*(r.tried.drop(columns="scenario") for r in (one, other)))
    assert 'cap each GPU at 240 W on the 4 nodes of "gpu"' in text.headline(one)
    assert "nvidia-smi -pl 240" in text.lines_that_apply(other)


def test_a_cap_costs_only_its_own_speed_and_a_cap_of_one_nothing():
    result = ask("v100.toml", "train.csv", caps=[0.8, 1], eco_shares=[1])
    assert options.PARTITION not in set(result.tried["kind"])
    rows = result.settings.set_index(["cpu_cap", "gpu_cap"]).sort_index()
    speed, _ = gpu_response(result.scenario.gpus["v100"], 0.66, 200)
    capped = rows.loc[(1, 0.8)].squeeze()
    assert capped["slowdown_change_pct"] == pytest.approx(100 * (1 / speed - 1), abs=0.01)
    effects = ["saved_pct", "saved_low", "saved_high", "slowdown_high", "capacity_lost_pct"]
    assert rows.loc[(1, 1), effects].to_numpy() == pytest.approx(0, abs=1e-9)


def test_every_option_has_the_same_window():
    keys = {"caps": [0.7], "eco_shares": [0.5], "slowdown_limit_pct": 50}
    result = ask("cluster.toml", "thirty.csv", settings="model=power-limit", **keys)
    assert set(result.tried["window_s"]) == {result.uncapped["window_s"]}
    runs = simulate(result.scenario, jobs=FAULTS / "thirty.csv", baselines="A,D")
    means = runs.groupby("baseline")[["energy_kwh", "emptied_power_w", "wall_s"]].mean()
    empty_s = result.uncapped["window_s"] - means["wall_s"]
    kwh = means["energy_kwh"] + means["emptied_power_w"] * empty_s / 3.6e6
    assert result.sleeping["saved_pct"] == pytest.approx(100 - 100 * kwh["D"] / kwh["A"], abs=0.01)
    tail = result.unknowns.set_index(["row", "name"]).loc[result.sleeping.name]
    assert tail["low"]["the empty time after the log's last job"] == pytest.approx(2.8, abs=0.1)


def test_it_names_the_watts_that_ran():
    keys = {"caps": [0.6, 0.7, 0.75], "eco_shares": [1], "settings": "gpus.a100.min_cap_w=300"}
    result = ask("cluster.toml", "few-gpu-jobs.csv", **keys)
    assert set(result.tried["gpu_cap"]) == {0.75, 1}
    assert "nvidia-smi -pl 300" in text.lines_that_apply(result)


def test_each_card_gets_a_cap_that_it_accepts():
    groups = [gpu_node("small", gpu="w7900"), gpu_node("large", gpu="h100-sxm")]
    groups = [group | {"gpus": 1} for group in groups]
    jobs = [job(1000, gpus=1, cores=1)] * 2
    result = by_hand(cluster(*groups, model="measured"), jobs, caps=[0.6], slowdown_limit_pct=90)
    lines = text.lines_that_apply(result)
    assert [line for line in lines if "-pl" in line] == ["nvidia-smi -pl 420"]
    assert "# Set each GPU's power cap to 200 W with AMD's tool." in lines


def test_one_node_gets_a_real_answer():
    best = ask("one-node.toml", "few-gpu-jobs.csv").best
    assert (best["kind"], best["eco_nodes"]) == (options.GPU, 1)


def test_a_recommendation_keeps_its_limit_on_other_seeds():
    settings = "workload.gpu_util=1,workload.jobs=300,sleep.spare_nodes=12"
    result = what_if("busy", settings=settings, caps=[0.6, 0.9], eco_shares=[1], workers=1)
    assert result.best["gpu_cap"] < 1
    assert result.replay("101-130", workers=1)["slowdown_change_pct"][1] <= 10


def test_a_limit_within_the_noise_cannot_be_judged():
    keys = {"caps": [0.7], "eco_shares": [0.5], "settings": "sleep.spare_nodes=9"}
    jobs = [job(1000, cores=5, gpus=2, submit_s=1500 * n) for n in range(4)]
    scenario = cluster(gpu_node(count=2), model="measured")
    mean = by_hand(scenario, jobs, **keys).settings.iloc[1]["slowdown_change_pct"]
    result = by_hand(scenario, jobs, slowdown_limit_pct=mean + 0.01, seeds=1, **keys)
    assert result.seeds == [1, 2, 3]
    assert text.headline(result).startswith("This log cannot tell")


def test_weeks_that_differ_widen_the_range_and_the_margin():
    def weeks(*jobs_a_day):
        days = enumerate([*np.repeat(jobs_a_day, 7), 1])
        jobs = [job(30_000, submit_s=day * DAY_S) for day, count in days for _ in range(count)]
        return by_hand(cluster(model="measured"), jobs, caps=[0.9], seeds=1)

    steady, uneven = weeks(1, 1, 1, 1), weeks(1, 3, 1, 2)
    assert (steady.seeds, len(steady.weekly_saved_pct)) == ([1], 4)
    assert steady.best["slowdown_high"] == pytest.approx(steady.best["slowdown_change_pct"])
    row = uneven.settings.iloc[0]
    assert row["slowdown_high"] > row["slowdown_change_pct"] + 5
    assert uneven.unknowns.query("row == 0 and name == 'chance'")["swing"].item() > 1


def test_a_nearly_empty_cluster_gets_no_answer_about_sleep():
    result = by_hand(cluster(gpu_node(count=250)), [job(DAY_S, cores=1, gpus=2, gpu_util=0.2)])
    assert result.sleeping["saved_pct"] > 90
    assert result.best is None
    assert text.headline(result).startswith("This log cannot tell")
    assert tables.gains(result).set_index("Option")[tables.SAVED][options.SLEEP] == "–"
    assert "0.4% of the GPUs" in result.checks[0].text


def test_a_log_that_opens_with_one_straggler_gets_no_answer_about_sleep():
    jobs = [job(10 * DAY_S), *(job(DAY_S, submit_s=9 * DAY_S + n) for n in range(3))]
    jobs += [job(60, submit_s=9.5 * DAY_S + n) for n in range(100)]
    result = by_hand(cluster(node(count=4)), jobs)
    assert result.sleeping["verdict"] == "log too empty"
    assert "Few jobs arrive in the first 9.5 days" in result.checks[1].text


def test_packing_does_not_hide_what_a_cap_costs():
    # Spread out, the two small jobs keep the wide one waiting. Packed, they leave it a node.
    jobs = [job(5000, cores=1), job(5000, cores=1), job(100, submit_s=1)]
    result = by_hand(cluster(node(count=2), model="measured"), jobs, caps=[0.6])
    row = row_of(result, options.TOGETHER)
    assert row["slowdown_change_pct"] < -80
    assert row["slowdown_high"] == pytest.approx(100 * 0.61 * 0.9 * (1 / 0.6 - 1))
    assert not row["pays"]


def test_a_large_log_combines_only_what_keeps_the_limit(monkeypatch):
    monkeypatch.setattr(replays, "_LARGE_LOG", 1)
    scenario = cluster(node(count=4), model="measured")
    for run_s, clocks in ((DAY_S / 3, [1, 0.9]), (300, [1])):
        jobs = [job(run_s, submit_s=day * DAY_S) for day in range(3) for _ in range(4)]
        result = by_hand(scenario, jobs, caps=[0.6, 0.9])
        assert result.tried.query("sleep")["cpu_cap"].tolist() == clocks
    assert tables.gains(result)["Verdict"].iloc[-1] == "not tried"


def test_sleep_that_begins_after_the_last_job_does_not_pay():
    result = by_hand(cluster(node(count=4), model="measured"), [job(60)] * 4, caps=[0.6])
    assert result.sleeping["saved_pct"] > 1
    assert not result.sleeping["pays"]


def test_a_slow_option_that_keeps_the_window_open_does_not_decide_for_sleep():
    jobs = [job(10_000)] * 3 + [job(9000)]
    scenario = cluster(node(count=4), model="measured")
    result = by_hand(scenario, jobs, caps=[0.3, 0.9], slowdown_limit_pct=7)
    with_sleep, without = (
        result.tried.query(f"cpu_cap == 0.9 and sleep == {sleep}").iloc[0]
        for sleep in (True, False)
    )
    assert with_sleep["saved_pct"] > without["saved_pct"] + 10
    assert (result.best["cpu_cap"], result.best["sleep"]) == (0.9, False)


def test_a_saving_that_could_be_a_loss_cannot_be_judged():
    jobs = [{"submit_s": 0, "cores": 1, "gpus": 2, "cpu_s": 1000}]
    scenario = cluster(gpu_node(gpu="a40"), model="measured")
    row = row_of(by_hand(scenario, jobs, caps=[0.45], slowdown_limit_pct=500), options.GPU)
    assert row["saved_low"] < 0 < row["saved_pct"]
    assert row["verdict"] == "may not save"


def test_sleep_is_recommended_with_its_lines():
    jobs = [job(DAY_S / 3, submit_s=day * DAY_S) for day in range(5) for _ in range(4)]
    result = by_hand(cluster(node(count=4), model="measured"), jobs)
    assert (result.best["kind"], result.best["cpu_cap"]) == (options.TOGETHER, 0.9)
    assert {"SuspendTime=600", "ResumeTimeout=600"} <= set(text.lines_that_apply(result))
    assert tables.costs(result)["Mean wait (min)"].tolist() == pytest.approx([0, 0, 3, 3])


@pytest.mark.parametrize("marks", [{"performance": True}, {}])
def test_the_partition_needs_marked_jobs(marks):
    jobs = pd.DataFrame([job(1000, cores=20), job(1000), job(1000)]).drop(columns="performance")
    settings = {} if marks else {"assume.performance_ratio": 1}
    result = by_hand(
        cluster(node(count=4), model="measured"), jobs.assign(**marks), settings=settings
    )
    rows = result.tried.query("baseline == 'B'").set_index("eco_nodes")
    assert rows["demoted_jobs"].to_dict() == {2: 0, 3: 1}
    assert not rows["pays"][3]


@pytest.mark.parametrize(
    ("name", "key", "ends"),
    [
        ("the jobs' draw on their GPUs", "assume.gpu_util", (0.46, 0.86)),
        ("a sleeping node's watts", "sleep.asleep_w", (61.25, 7.5)),
    ],
)
def test_the_range_of_an_input_is_what_a_replay_with_it_gives(name, key, ends):
    jobs = [{"submit_s": n * DAY_S, "cores": 1, "gpus": 2, "cpu_s": 40_000} for n in range(8)]
    scenario = cluster(gpu_node(), model="measured", sleep={"spare_nodes": 0})
    result = by_hand(scenario, jobs, caps=[0.7])
    row = result.tried.query("sleep and gpu_cap < 1 and cpu_cap == 1").iloc[0]
    runs = simulate(
        scenario,
        jobs=pd.DataFrame(jobs),
        baselines="A,E+D",
        seeds=1,
        settings={"policy.gpu_eco_cap": 0.7, "policy.cpu_eco_cap": 1},
        sweep={key: ends},
    )
    replayed = -compare(runs).query("baseline != 'A'")["energy_change_pct"]
    found = result.unknowns.set_index(["row", "name"]).loc[(row.name, name)]
    assert [found["low"], found["high"]] == pytest.approx(sorted(replayed), abs=1)
    assert row["saved_low"] < replayed.min() < replayed.max() < row["saved_high"]


def test_the_laws_error_covers_every_card_that_is_left_out():
    runs = left_out("measured")
    runs = runs.assign(shed=100 * (1 - runs["power_w"] / runs["uncapped_w"]) / runs["speed"])
    means = runs.groupby([runs["range"] == DEEP, "gpu"])[["energy_miss", "shed"]].mean()
    worst = (means["energy_miss"] / means["shed"]).abs().groupby(level=0).max()
    assert unknowns.LAW_ERROR / 2 < worst[False] <= unknowns.LAW_ERROR
    assert unknowns.DEEP_CAP_ERROR / 2 < worst[True] <= unknowns.DEEP_CAP_ERROR


def test_the_replay_is_checked_against_the_log():
    jobs = [job(600, recorded_wait_s=3000, energy_j=120_000)] * 2
    checks = {check.text: check.is_fine for check in by_hand(cluster(), jobs).checks}
    waits = next(line for line in checks if "5.0 minutes in the replay, and 50.0 in" in line)
    assert not checks[waits]
    assert any("recorded 0.1 kWh" in line for line in checks)


def test_hardware_with_no_watts_saves_nothing():
    result = by_hand(cluster(), [job()], settings="cpus.linear.idle_w=0,cpus.linear.peak_w=0")
    assert text.headline(result).startswith("No change pays")
    assert load_scenario(result.scenario).cpus["linear"].peak_w == 0


@pytest.mark.parametrize("key", ["policy.gpu_eco_cap", "assume.cpu_util", "workload.speed"])
def test_a_setting_without_effect_says_so_once(key):
    with pytest.warns(UserWarning, match=f"{key} has no effect") as given:
        by_hand(cluster(), [job()], settings={key: 0.5})
    assert len(given) == 1


@pytest.mark.parametrize(
    "keys",
    [
        {"slowdown_limit_pct": -1},
        {"caps": [65]},
        {"caps": ["a"]},
        {"eco_shares": []},
        {"settings": "model=as-run"},
    ],
)
def test_bad_options_are_refused(keys):
    with pytest.raises(InputError, match="give"):
        by_hand(cluster(), [job()], **keys)
