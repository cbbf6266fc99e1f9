import os
import re
import subprocess
import sys

import pandas as pd
import pytest
from support import COMMAND, job, write_scenario

from joulie_repro import compare, job_table, simulate
from joulie_repro.cli import main
from joulie_repro.cli.simulation import MANY_SEEDS
from joulie_repro.report.effects import saving_of
from joulie_repro.report.wording import ARTEFACT_NOTE, with_interval

pytestmark = pytest.mark.filterwarnings("error")
AWKWARD_NAMES = ["=SUM(A1)", "<b>$x_1$</b>", "[bold]x[/red]"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line beside small.toml and jobs.csv, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    write_scenario(tmp_path / "small.toml")
    pd.DataFrame([job(name=name) for name in AWKWARD_NAMES]).to_csv("jobs.csv", index=False)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["joulie-repro", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def assert_holds(path, table):
    pd.testing.assert_frame_equal(pd.read_csv(path), table, check_dtype=False, rtol=1e-12)


def test_simulate_writes_what_the_function_returns(run):
    status, _, errors = run(
        "simulate small.toml --seeds 4,9 --repeats 2 --baselines A,B,D --model documented "
        "--set site.price_per_kwh=0.3 --sweep policy.cpu_eco_cap=0.5,0.9 --out runs.csv"
    )
    expected = simulate(
        "small.toml",
        seeds=[4, 9],
        repeats=2,
        baselines="A,B,D",
        model="documented",
        settings={"site.price_per_kwh": 0.3},
        sweep={"policy.cpu_eco_cap": [0.5, 0.9]},
    )
    assert (status, errors) == (0, "")
    assert_holds("runs.csv", expected)


@pytest.mark.parametrize(("options", "against"), [("", "A"), ("--against d", "D")])
def test_savings_are_positive_over_the_common_window_with_intervals(run, options, against):
    _, printed, _ = run(f"simulate small.toml --baselines D,B,A {options}")
    table = compare(simulate("small.toml", seeds=MANY_SEEDS, baselines="A,B,D"), against)
    assert f"Against {against}, in percent" in printed
    for _, row in table[table["baseline"] != against].iterrows():
        assert saving_of(row).low < saving_of(row).high
        assert with_interval(saving_of(row)) in printed


@pytest.mark.parametrize(
    "options", ["--jobs jobs.csv", "--seeds 1-3", "--set workload.jobs=200 --repeats 100"]
)
def test_few_seeds_give_no_interval(run, options):
    _, printed, _ = run(f"simulate small.toml {options}")
    assert "over seeds 1–3" in printed
    assert not re.search(r"\(\S+ to \S+\)", printed)


@pytest.mark.parametrize("line", ["simulate h100 --seeds 1", "workload h100"])
def test_a_closed_pipe_loses_no_file_and_is_no_error(tmp_path, line):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, *line.split(), "--out", "out.csv"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert not pd.read_csv(tmp_path / "out.csv").empty


def test_only_an_as_run_saving_carries_the_note_on_artefacts(run):
    assert ARTEFACT_NOTE in run("simulate h100 --seeds 1")[1]
    assert ARTEFACT_NOTE not in run("simulate h100 --seeds 1 --model power-limit")[1]


@pytest.mark.parametrize(
    "options",
    ["--seeds 1", "--baselines B", "--sweep max_jobs_per_node=none,2", "--sweep time_scale=1,60"],
)
def test_an_unusual_request_prints_no_nan(run, options):
    status, printed, _ = run(f"simulate small.toml {options}")
    assert status == 0
    assert "energy" in printed
    assert "nan" not in printed.lower()


def test_a_saved_workload_replays_to_the_same_result(run):
    run("workload small.toml --seed 2 --out saved.csv")
    assert_holds("saved.csv", job_table("small.toml", seed=2))
    run("simulate small.toml --seeds 2 --jobs saved.csv --set queue=skip --out runs.csv")
    assert_holds("runs.csv", simulate("small.toml", seeds=2))


def test_a_job_file_is_accounted_for_with_its_assumptions(run):
    _, printed, _ = run("simulate h100 --jobs jobs.csv")
    assert "under measured" in printed
    assert "assumed: kind = cpu_analytics for 3 of 3 jobs" in printed


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_scenarios_name_stays_text(run, name):
    _, printed, _ = run("simulate small.toml --out runs.csv --sweep", f'name="{name}",plain')
    assert printed.count(name) > 1  # in the heading and in the tables
    assert pd.read_csv("runs.csv")["scenario"][0] == name.replace("=", "'=")


def test_job_names_stay_text_however_often_they_are_saved(run):
    run("workload jobs.csv --out once.csv")
    run("workload once.csv --out twice.csv")
    assert pd.read_csv("twice.csv")["name"].tolist() == ["'=SUM(A1)", *AWKWARD_NAMES[1:]]


def test_control_characters_in_a_name_do_not_reach_the_terminal(run):
    name = r'name="a\u001b[31m\nb"'
    assert "\x1b" not in run("simulate small.toml --set", name)[1]
    status, _, errors = run("simulate small.toml --set time_scale=0 --set", name)
    assert (status, errors.count("\n"), errors.count("\x1b")) == (2, 1, 0)


def test_output_in_a_narrow_encoding_is_no_crash():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*COMMAND, "simulate", "h100", "--seeds", "1"], env=narrow, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("simulate h10", "did you mean 'h100'"),
        ("simulate .", "cannot read"),
        ("simulate jobs.csv", "not valid TOML"),
        pytest.param("simulate " + "x" * 300, "xxx", id="overlong scenario"),
        pytest.param("workload " + "x" * 300, "xxx", id="overlong workload"),
        ("simulate h100 --set polcy.gpu_eco_cap=0.5", "did you mean 'policy'"),
        ("simulate h100 --set policy.gpu_eco_cap=65", "write 0.65"),
        ("simulate h100 --set workload.jobs=0", "workload.jobs"),
        ("simulate h100 --set workload.jobs=1,workload.gpu_ratio=1 --seeds 1-20", "no jobs"),
        ("simulate cpu-only --set workload.gpu_ratio=0.5", "fits nowhere"),
        ("simulate h100 --baselines D", "--model measured"),
        ("simulate h100 --model fast", "power-limit"),
        ("simulate h100 --against D", "choose from A, B, C"),
        ("simulate h100 --seeds 3-1", "seeds"),
        ("simulate h100 --sweep policy.gpu_eco_cap", "KEY=V1,V2"),
        ("simulate h100 --sweep policy.gpu_eco_cap=", "list of values"),
        ("simulate h100 --jobs absent.csv", "absent.csv"),
        ("simulate h100 --jobs small.toml", "small.toml"),
        ("simulate h100 --out absent/runs.csv", "cannot write"),
        ("workload h100 --seed -1", "seed"),
        ("workload jobs.csv --set policy.gpu_eco_cap=0.5", "does not apply"),
        ("verify --set as_run.tick=2", "did you mean 'tick_s'"),
    ],
)
def test_bad_input_exits_2_with_one_line_that_names_the_cause(run, line, cause):
    status, _, errors = run(line)
    assert status == 2
    assert cause in errors
    assert errors.count("\n") == 1


@pytest.mark.parametrize(
    "line",
    [
        "simulate small.toml --out ./small.toml",
        "simulate h100 --jobs jobs.csv --out link.csv",
        "simulate h100 --jobs link.csv --out jobs.csv",
        "simulate h100 --jobs jobs.csv --out hard-link.csv",
        "workload jobs.csv --out jobs.csv",
        "simulate h100 --baselines D --out jobs.csv",
    ],
)
def test_a_refused_command_leaves_every_file_as_it_was(run, tmp_path, line):
    (tmp_path / "link.csv").symlink_to("jobs.csv")
    (tmp_path / "hard-link.csv").hardlink_to("jobs.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(line)[0] == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
