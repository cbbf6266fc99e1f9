"""The commands `what-if` and `calibrate`, and the lines that they print."""

import shlex
import subprocess

import pytest
from bs4 import BeautifulSoup
from support import COMMAND, cluster, node

from joulie_repro import load_scenario
from joulie_repro.advice.commands import lines_that_apply
from joulie_repro.advice.options import CPU, Option


def bash(script, folder):
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True)


def test_a_piped_log_gives_a_screen_and_a_page_on_which_names_stay_text(tmp_path):
    name = r"=<img src=x> $\nosuch$ {doc}`x` ```"
    group = f"{{name = '{name}', count = 2, cpu = 'epyc-9655', cores = 8}}"
    (tmp_path / "c.toml").write_text(f"name = '{name}'\nnodes = [{group}]")
    (tmp_path / "j.csv").write_text("submit_s,cores,cpu_s,<script>\n0,16,100,x\n")
    done = bash(
        f"{shlex.join(COMMAND)} what-if c.toml --jobs <(cat j.csv) --out 'run[1]'", tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert "Recommendation: lower the CPU clock to 90%" in done.stdout
    html = tmp_path / "run[1]" / "html"
    page = BeautifulSoup((html / "notebooks" / "what-if.html").read_bytes(), "html.parser").article
    assert f"Scenario {name}:" in page.text
    assert "Recommendation: lower the CPU clock to 90%" in page.text
    assert page.select("img[src=x], script, .math") == []
    assert not list(tmp_path.rglob("*.pickle"))


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    done = bash(f"{shlex.join(COMMAND)} what-if busy --out file/page", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: cannot build in file/page")


@pytest.mark.parametrize("name", ["node", "a\nreboot", '"; $(reboot) \\'])
def test_the_lines_run_in_a_shell_whatever_a_group_is_called(name, tmp_path):
    stand_in = 'cpupower() { echo "$@"; }; cat() { echo 3000; }'
    lines = lines_that_apply(Option(CPU, cpu_cap=0.9), load_scenario(cluster(node(name))))
    done = bash("\n".join([stand_in, "reboot() { echo ran; }", *lines]), tmp_path)
    assert (done.stdout, done.stderr) == ("frequency-set --max 2700\n", "")
