"""The Python that the page calls, run natively."""

import io
import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from joulie_repro import compare, simulate
from joulie_repro.browser import display
from joulie_repro.browser.choices import MOST_SEEDS
from joulie_repro.browser.extension import PRESETS
from joulie_repro.browser.runtime import PINNED
from joulie_repro.cli import app
from joulie_repro.report.effects import saving_of
from joulie_repro.report.published import published_means
from joulie_repro.report.window import over_window
from joulie_repro.report.wording import ARTEFACT_NOTE, with_interval

# More seeds than one batch, out of order, with runs that end at different times.
CHOICES = {"seeds": "40, 1-30", "model": "documented", "baselines": "e+d,B", "gpu_eco_cap": "0.5"}


@pytest.fixture(scope="module")
def result():
    return display.result(CHOICES)


@pytest.fixture(scope="module")
def runs():
    settings = {"model": "documented", "policy.gpu_eco_cap": 0.5}
    return simulate("h100", seeds="40,1-30", baselines="A,E+D,B", settings=settings, workers=1)


def test_the_command_writes_the_same_csv(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, shlex.split(result["command"])[1:]).exit_code == 0
    ours = [line.rpartition(",")[0] for line in result["csv"].splitlines()]
    assert ours == (tmp_path / "rerun.csv").read_text().splitlines()


def test_savings_are_those_of_compare(result, runs):
    window_kwh = over_window(runs)["energy_kwh"]
    assert (window_kwh > 1.001 * runs["energy_kwh"]).any()
    ours = pd.read_csv(io.StringIO(result["csv"]))
    assert list(ours["window_energy_kwh"]) == pytest.approx(list(window_kwh), rel=1e-12)

    means = compare(runs).set_index("baseline")
    for name, saved, *_ in result["means"][2:]:
        assert saved == with_interval(saving_of(means.loc[name]))
        assert " to " in saved
    first_seed = compare(runs[runs["seed"] == 40]).set_index("baseline")
    assert result["saved"]["B"][0] == pytest.approx(saving_of(first_seed.loc["B"]).value)


def test_power_over_time_adds_up_to_the_energy(result, runs):
    expected = over_window(runs).query("seed == 40").set_index("baseline")["energy_kwh"]
    kwh = {
        name: np.mean(kw) * result["power"]["hours"] for name, kw in result["power"]["kw"].items()
    }
    assert kwh == pytest.approx(expected.to_dict(), rel=1e-4)


def test_beside_the_report_each_run_counts_until_its_own_last_job(result, runs):
    all_seeds = {row[0]: row[-1] for row in result["report"]["table"]}
    assert float(all_seeds["C, published"]) == -published_means("h100")["energy_delta_pct"]["C"]
    assert all_seeds["C, this run"] == "–"
    own = compare(runs[runs["seed"] <= 3], window="own").set_index("baseline")
    assert all_seeds["B, this run"] == with_interval(saving_of(own.loc["B"]))


def test_the_first_two_presets_bear_out_the_pages_claim():
    published, without = (display.result(each)["saved"]["B"] for each in [*PRESETS.values()][:2])
    assert np.mean(without) < np.mean(published) / 4


def test_notes_name_artefacts_and_settings_that_do_nothing(result):
    assert ARTEFACT_NOTE not in result["notes"]
    notes = display.result({"scenario": "cpu-only-40", "seeds": "1", "gpu_eco_cap": "1"})["notes"]
    assert ARTEFACT_NOTE in notes
    assert "policy.gpu_eco_cap has no effect on a cluster without GPUs." in notes


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"seeds": ""}, "cannot read the seeds ''"),
        ({"seeds": f"0-{MOST_SEEDS}"}, f"past the limit of {MOST_SEEDS:,}"),
        ({"seeds": f"1-{10**18}"}, f"past the limit of {MOST_SEEDS:,}"),
        ({"seedz": "1"}, "did you mean 'seeds'?"),
        ({"scenario": "cluster.toml"}, "unknown scenario"),
        ({"model": ""}, "model = '', but it should be"),
        ({"gpu_eco_cap": "70"}, "for 70%, write 0.7"),
        ({"gpu_eco_cap": "0,7"}, "= '0,7', but it should be a valid number"),
        ({"cpu_eco_cap": "nan"}, "finite number"),
        ({"baselines": "Z"}, "unknown baseline 'Z'"),
        ({"baselines": "A"}, "nothing to compare"),
        ({"baselines": "D"}, "had no baseline D"),
        ({"off": "stale"}, "unknown artefact 'stale'"),
        ({"scenario": "cpu-only", "off": "tick_s"}, "api_calls_per_s needs tick_s"),
    ],
)
def test_bad_choices_are_refused_with_the_cause(choices, message):
    assert message in json.loads(display.answer(json.dumps(choices), print))["error"]


def test_a_rerun_needs_only_the_libraries_that_the_browser_has():
    code = (
        "import sys; before = set(sys.modules)\n"
        "from joulie_repro.browser.display import result; result({'seeds': '1'})\n"
        "from importlib.metadata import packages_distributions as providers\n"
        "known = providers()\n"
        "print(*{each for name in set(sys.modules) - before for each in known.get(name, [])})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).replace("-", "_")
    assert "numpy" in loaded
    assert set(loaded.split()) <= {"joulie_repro", *(name.partition("-")[0] for name in PINNED)}
