"""Tiny clusters with one eco node, where a cap f runs a job at speed 0.25 + 0.75·f."""

import pandas as pd
import pytest
from support import cluster, gpu_node, job, node

from joulie_repro import InputError, what_if
from joulie_repro.report import what_if_text

JOBS = pd.DataFrame([job(1000, cores=20, kind="cpu_preprocess")])


def ask(beta, limit_pct, **options):
    options = {"caps": [0.6, 0.9], "eco_shares": [0.5], "seeds": "1-2"} | options
    scenario, settings = cluster(node(count=2)), {"cpus.linear.beta": beta}
    return what_if(scenario, JOBS, slowdown_limit_pct=limit_pct, settings=settings, **options)


def saved_pct(f, beta):
    wall_s = 1000 / (0.25 + 0.75 * f)
    return 100 * (1 - (400 + 200 * f**beta) * wall_s / (200 * wall_s + 400 * 1000))


def test_it_names_the_setting_that_saves_most_within_the_limit():
    jobs = pd.DataFrame([job(1000, kind="cpu_preprocess")] * 2)
    scenario = cluster(node(count=2), site={"price_per_kwh": 100})
    options = {"caps": [0.6, 0.9], "eco_shares": [0.5], "settings": {"cpus.linear.beta": 3}}
    loose, tight = (
        what_if(scenario, jobs, slowdown_limit_pct=limit, **options) for limit in (25, 5)
    )
    assert (loose.best["cpu_cap"], tight.best["cpu_cap"]) == (0.6, 0.9)

    wall_s = 1000 / 0.7
    saved_joules = 200 * 1000 - 200 * 0.6**3 * wall_s
    assert loose.best["saved_pct"] == pytest.approx(100 * saved_joules / (200 * wall_s + 400_000))
    assert loose.best["slowdown_change_pct"] == pytest.approx(50 * (1 / 0.7 - 1))
    assert loose.settings["on_front"].all()
    answer = what_if_text.answer(loose)
    assert "a CPU cap of 60% on 1 of the nodes" in answer
    assert f"{100 * saved_joules / 3.6e6:.2f} in your currency" in answer
    assert "**holds** at every utilisation" in answer


def test_it_says_when_no_cap_saves():
    result = ask(beta=1, limit_pct=100)
    assert result.settings["saved_pct"].tolist() == pytest.approx(
        [saved_pct(0.6, 1), saved_pct(0.9, 1)]
    )
    assert result.best is None
    assert not result.settings["on_front"].any()
    assert result.holds_at().all()
    assert "**No cap pays**" in what_if_text.answer(result)


def test_a_saving_past_the_slowdown_limit_does_not_pay():
    result = ask(beta=3, limit_pct=5)
    assert result.settings["saved_pct"].min() == pytest.approx(saved_pct(0.9, 3))
    assert saved_pct(0.9, 3) > 1
    assert result.best is None


def test_it_says_when_the_answer_depends_on_the_utilisation():
    scenario = cluster(gpu_node(count=2))
    jobs = pd.DataFrame([job(0, gpus=2, gpu_s=1000)] * 2)
    result = what_if(scenario, jobs, slowdown_limit_pct=50, caps=[0.6], eco_shares=[0.5])
    # A cap of 270 W binds only above a load of 0.74.
    assert result.best["gpu_cap"] == 0.6
    assert result.holds_at().tolist() == [False] * 3 + [True] * 3
    assert "does not pay at 0.5, 0.6 and 0.7" in what_if_text.answer(result)


def test_an_eco_share_that_leaves_a_performance_job_no_room_is_refused():
    jobs = pd.DataFrame([job(cores=20, performance=True), job(1000, kind="cpu_preprocess")])
    with pytest.raises(InputError, match="leave fewer nodes eco"):
        what_if(cluster(node(count=4)), jobs, caps=[0.9], eco_shares=[0.5, 0.75], seeds=1)


@pytest.mark.parametrize(
    ("limit_pct", "options"), [(-1, {}), (10, {"caps": [65]}), (10, {"eco_shares": []})]
)
def test_bad_options_are_refused(limit_pct, options):
    with pytest.raises(InputError, match="give"):
        ask(1, limit_pct, **options)
