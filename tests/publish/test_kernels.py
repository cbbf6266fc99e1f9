import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from joulie_repro.errors import InputError
from joulie_repro.publish import BuildError, kernels
from joulie_repro.publish.notebook import Notebook, hand_out

FOREVER = "import time; time.sleep(600)"


@pytest.fixture
def notebook(tmp_path, monkeypatch, write_notebook):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(kernels.loky, "cpu_count", lambda: 4)

    def make(name, code, parameters="x = 1"):
        cells = [("markdown", "# Title"), ("parameters", parameters), ("", code)]
        return Notebook.read(write_notebook(tmp_path / f"{name}.ipynb", cells))

    return make


def printed(notebooks):
    texts = {}
    kernels.execute(notebooks, lambda each, outputs: texts.update({each.name: outputs[-1][0].text}))
    return texts


@pytest.mark.parametrize(
    ("default", "given", "received"),
    [
        ("None", "0.7", 0.7),
        ("32", "4", 4),
        ("True", "False", False),
        ("0.5", "None", None),
        ("None", "4-13", "4-13"),
        ("None", "4,9", "4,9"),
        ("''", "[0.6, 0.8]", [0.6, 0.8]),
        ("''", "[1]", "[1]"),
        ("''", "007", "007"),
        ("''", Path("a"), "a"),
        ("'1-3'", range(4, 6), [4, 5]),
    ],
)
def test_values_are_converted_unless_the_default_is_text(notebook, default, given, received):
    declaring, other = hand_out(
        [notebook("a", "", f"y = {default}"), notebook("b", "")], {"y": given}
    )
    assert repr(declaring.parameters) == repr({"y": received})
    assert other.given == {}


def test_users_text_arrives_intact_in_a_kernel_of_this_python(notebook, tmp_path, monkeypatch):
    stray = tmp_path / "kernels" / "python3" / "kernel.json"
    stray.parent.mkdir(parents=True)
    stray.write_text(json.dumps({"argv": ["false"], "display_name": "", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    text = "a.b=1,{c} \"d\" 'e' \\n\né😀"
    notebooks = hand_out([notebook("a", "import sys; print(x, sys.prefix)", "x = ''")], {"x": text})
    assert printed(notebooks) == {"a": f"{text} {sys.prefix}\n"}


def test_notebooks_run_side_by_side_and_share_the_cores(notebook):
    meet = """import os, time
open("{}", "w").close()
for _ in range(3000):
    if os.path.exists("{}"):
        print(os.environ["LOKY_MAX_CPU_COUNT"])
        break
    time.sleep(0.01)"""
    notebooks = [notebook("a", meet.format("a", "b")), notebook("b", meet.format("b", "a"))]
    assert printed(notebooks) == {"a": "2\n", "b": "2\n"}


def test_a_notebook_leaves_nothing_to_the_next_on_its_kernel(notebook, monkeypatch, tmp_path):
    monkeypatch.setattr(kernels.loky, "cpu_count", lambda: 1)
    start = "import os, matplotlib as m\nfrom joulie_repro import limits\n"
    look = start + "print(os.getcwd(), limits.MAX_JOBS, m.rcParams['font.size'], 'y' in dir())\n"
    meddle = look + "os.chdir('..'); y = limits.MAX_JOBS = m.rcParams['font.size'] = 1"
    seen = printed([notebook("a", meddle), notebook("b", look)])
    assert seen["a"].startswith(str(tmp_path))
    assert seen["b"] == seen["a"]


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("1 / 0", BuildError, r"^bad.ipynb, cell 3 \(1 / 0\) failed: ZeroDivisionError"),
        ("import os; os._exit(1)", BuildError, "^bad.ipynb, cell 3 .* kernel died"),
        (
            "from joulie_repro.errors import InputError\nraise InputError('no jobs')",
            InputError,
            r"^no jobs \[in bad.ipynb, cell 3 .*\]$",
        ),
    ],
)
def test_a_failure_names_its_cell_and_stops_the_rest(notebook, code, error, message):
    with pytest.raises(error, match=message):
        printed(hand_out([notebook("slow", FOREVER), notebook("bad", code)], {"x": 2}))


def test_ctrl_c_names_the_cell_and_ends_kernels_and_their_workers(notebook, tmp_path):
    code = "import loky, time\nloky.get_reusable_executor(1).submit(time.sleep, 600)"
    slow = notebook("slow", f"{code}\nopen('started', 'w').close()\n{FOREVER}")
    before = slow.path.read_bytes()
    with subprocess.Popen(
        [sys.executable, "-m", "joulie_repro.publish.refresh", slow.path],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # even in a background job
    ) as process:
        while not (tmp_path / "started").exists():
            assert process.poll() is None
            time.sleep(0.02)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "interrupted in slow.ipynb, cell 3 (import loky, time)\n"
    assert len(family) >= 2
    _, left = psutil.wait_procs(family, timeout=5)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    assert slow.path.read_bytes() == before
