"""Following a page of the manual, block by block, as a reader would."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support import ROOT

BIN = Path(sys.executable).parent
# Stand-ins for Slurm. `sacct` prints a made-up day of jobs, in the columns that were asked for.
SACCT = """
import random, sys
from datetime import datetime, timedelta

columns = next(a for a in sys.argv if a.startswith("--format=")).partition("=")[2].split(",")
random.seed(1)
print("|".join(columns))
for job in range(60):
    submit = datetime(2026, 3, 2) + timedelta(minutes=20 * job)
    run = timedelta(minutes=random.randint(5, 600))
    sizes = ["cpu=16,mem=32G,node=1", "cpu=128,mem=64G,node=2", "cpu=8,gres/gpu=2,mem=64G,node=1"]
    row = dict(JobID=job + 1, Account="lab", Partition="all", JobName="job", Timelimit="12:00:00")
    row |= dict(Submit=submit.isoformat(), Start=submit.isoformat(), End=(submit + run).isoformat())
    row |= dict(Eligible=submit.isoformat(), State="COMPLETED", ConsumedEnergyRaw="")
    row |= dict(Elapsed=run, AllocTRES=random.choice(sizes))
    print("|".join(str(row[column]) for column in columns))
"""
SBATCH = "import sys; print('sbatch would run:', sys.argv[sys.argv.index('--wrap') + 1])"


def blocks(page):
    """The language and the text of each block of code on a page."""
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```(bash|python|toml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def follow(page, folder):
    """Run every block of a page in a folder, and return what they print."""
    _furnish(folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = ["set -e"]
    for language, code in blocks(page):
        heredoc = {"python": "python - <<'END'", "toml": "cat > cluster.toml <<'END'"}.get(language)
        script.append(f"{heredoc}\n{code}END" if heredoc else code.replace("8786", port))

    environment = os.environ | {
        "PATH": os.pathsep.join([str(folder / "slurm"), str(BIN), os.environ["PATH"]]),
        "MAKEFLAGS": f"BIN={BIN} INSTALLED=",  # use this environment, and install nothing
        "SCHEDULER": f"tcp://127.0.0.1:{port}",
    }
    with (folder / "printed.txt").open("w+", encoding="utf-8") as output:
        shell = subprocess.Popen(
            ["bash", "-c", "\n".join(script)],
            cwd=folder,
            env=environment,
            stdout=output,
            start_new_session=True,
        )
        try:
            status = shell.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # whatever it left in the background
        output.seek(0)
        printed = output.read()
    assert status == 0, printed
    return printed


def _furnish(folder):
    """Slurm's commands, and just enough of a clone that `make test` does not start this suite."""
    for name in ("Makefile", "pyproject.toml", "notebooks/conftest.py", "notebooks/errata.ipynb"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    (folder / "slurm").mkdir(exist_ok=True)
    for name, code in (("sacct", SACCT), ("sbatch", SBATCH)):
        (folder / "slurm" / name).write_text(f"#!/usr/bin/env python\n{code}")
        (folder / "slurm" / name).chmod(0o755)
