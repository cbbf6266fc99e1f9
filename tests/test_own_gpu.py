"""Fitting a user's own card."""

import subprocess
import tomllib

import numpy as np
import pandas as pd
import pytest
from support import COMMAND

from joulie_repro import InputError, fit_gpu, load_scenario
from joulie_repro.fitting import GPU_CONSTANTS, gpu_response
from joulie_repro.hardware import Gpu
from joulie_repro.measurements import GPU_CAPS

CLEAN = """gpu,peak_w,uncapped_w,cap_w,power_w,speed
My Card,300,270.5,150,147.5,0.71
My Card,300,270.5,200,190.5,0.9
My Card,300,270.5,250,235.5,0.98
"""


@pytest.fixture
def fit(tmp_path):
    def fit_text(text, **options):
        (tmp_path / "caps.csv").write_text(text, encoding="utf-8", newline="")
        return fit_gpu(tmp_path / "caps.csv", **options)

    return fit_text


def test_it_finds_the_constants_that_made_the_measurements():
    true = Gpu(idle_w=0, peak_w=500, burst_w=80, sharpness=6, knee=0.42, steepness=1.2)
    load, cap_w = (grid.ravel() for grid in np.meshgrid(np.arange(5, 11) / 10, range(150, 500, 25)))
    speed, energy = gpu_response(true, load, cap_w)
    runs = {"uncapped_w": 500 * load, "cap_w": cap_w, "power_w": 500 * load * energy * speed}
    found = fit_gpu(pd.DataFrame(runs | {"peak_w": 500, "speed": speed}), "b1", idle_w=60)
    keys = set(GPU_CONSTANTS)
    assert found.gpu.model_dump(include=keys) == pytest.approx(true.model_dump(include=keys), 0.03)
    assert (found.name, found.gpu.idle_w, found.gpu.min_cap_w) == ("b1", 60, 150)
    assert found.errors["rows"].sum() == load.size
    assert found.errors["energy"].max() < 0.5 < found.errors["default_energy"].min()


def test_one_run_leaves_the_constants_near_the_defaults(fit):
    gpu, default = fit("\n".join(CLEAN.split("\n")[:2])).gpu, Gpu(idle_w=0, peak_w=300)
    assert gpu.sharpness == pytest.approx(default.sharpness, rel=0.3)
    assert gpu.steepness == pytest.approx(default.steepness, rel=0.3)


def test_the_command_prints_a_table_that_a_scenario_takes():
    command = [*COMMAND, "fit-gpu", str(GPU_CAPS), "--gpu", "A40"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    nodes = [{"name": "n", "cpu": "epyc-7742", "cores": 8, "gpu": "a40", "gpus": 1}]
    scenario = load_scenario(tomllib.loads(printed) | {"nodes": nodes})
    assert scenario.gpus["a40"] == fit_gpu(GPU_CAPS, "a40").gpu
    assert "idle watts assumed" in printed


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").upper(),
        "Our measurements\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN.replace("\n", ",,\n").replace(",3", ", 3"),
    ],
)
def test_a_file_as_people_save_it(fit, text):
    assert fit(text).toml() == fit(CLEAN).toml()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (CLEAN, "", "no header"),
        (CLEAN, CLEAN.split("\n")[0], "no measurements"),
        ("power_w", "watts", "no columns are named power_w"),
        ("0.9\n", "90\n", "line 3: speed is 90; give it as a share"),
        ("0.9\n", "\n", "line 3: speed is missing"),
        ("0.9\n", "0,9\n", "line 3"),
        ("190.5", "762", "line 3: power_w is 762; give the watts of one GPU"),
        (",200,", ",0.67,", "line 3: cap_w is 0.67"),
        ("300,270.5,200", "400,270.5,200", "differ in peak_w"),
        ("My Card,300,270.5,200", "Other,300,270.5,200", "pick one with --gpu: my-card, other"),
        ("My Card,300,270.5,200", ",300,270.5,200", "line 3: gpu is missing"),
        ("270.5", "150", "no cap lowered"),
    ],
)
def test_bad_measurements_are_explained(fit, old, new, message):
    with pytest.raises(InputError, match=message):
        fit(CLEAN.replace(old, new))


def test_bad_arguments_are_explained(fit):
    with pytest.raises(InputError, match="did you mean 'my-card'"):
        fit(CLEAN, gpu="mycard")
    with pytest.raises(InputError, match="idle_w < min_cap_w"):
        fit(CLEAN, idle_w=200)
