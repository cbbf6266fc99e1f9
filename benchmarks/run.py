"""Time every feature, and write the tables of the book's performance page: `make benchmark`."""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from cases import FEATURES, TARGETS, write_inputs

from joulie_repro.files import replacing

TIMINGS = Path(__file__).parents[1] / "book" / "guide" / "timings.md"
TRIES = 2
WORTH_REPEATING_S = 5
# Imports and caches are warm, as in a session at a prompt.
PYTHON = """
import time, joulie_repro as jr
from cases import *
jr.simulate("h100", seeds=0, baselines="A")
jr.bill, jr.budget, jr.what_if
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
# A process inherits the peak memory of its parent, so a small one stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{_duration(self.seconds)}, {self.peak_mb:.0f} MB"


def measure(work: str, folder: str) -> Measurement:
    """The quickest of a few tries of a shell command, or of a statement that starts with `jr.`."""
    tries = [_try(work, folder)]
    while len(tries) < TRIES and tries[0].seconds < WORTH_REPEATING_S:
        tries.append(_try(work, folder))
    best = min(tries)
    print(f"{best!s:>20}  {work}", file=sys.stderr)
    return best


def _try(work: str, folder: str) -> Measurement:
    is_python = work.startswith("jr.")
    command = [sys.executable, "-c", PYTHON.format(work)] if is_python else ["sh", "-c", work]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).parent),
    }
    launched = [sys.executable, "-S", "-c", LAUNCHER, *command]
    result = subprocess.run(
        launched, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True
    )
    *output, seconds, peak_kb = result.stdout.split()
    return Measurement(float(output[-1] if is_python else seconds), int(peak_kb) / 1024)


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def target_rows(folder: str, chosen: re.Pattern[str]) -> list[tuple[str, ...]]:
    rows = []
    for target in filter(lambda target: chosen.search(target.name), TARGETS):
        seconds, peak_mb = measure(target.work, folder)
        each_s = seconds / target.runs
        limit = _duration(target.limit_s) if target.limit_s else ""
        if target.limit_s and each_s > target.limit_s:
            limit += ", **missed**"
        against_go = f"{target.go_s / each_s:.0f}×" if target.go_s else ""
        rows.append((target.name, _duration(each_s), limit, against_go, f"{peak_mb:.0f}"))
    return rows


def feature_rows(folder: str, chosen: re.Pattern[str]) -> list[tuple[str, ...]]:
    rows = []
    for name, size, works in filter(lambda feature: chosen.search(feature.name), FEATURES):
        for interface, work in works.items():
            small, large = (measure(work.format(n=n), folder) for n in (size, 10 * size))
            rows.append((f"{name}, n = {size:,}", interface, str(small), str(large)))
    return rows


def markdown_table(headers: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ("---",) * len(headers), *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="time what matches, and write nothing")
    parser.add_argument("--kth", type=Path, help="the KTH SP2 log; otherwise one is generated")
    arguments = parser.parse_args()
    chosen = re.compile(arguments.only)
    with TemporaryDirectory() as folder:
        write_inputs(Path(folder), arguments.kth)
        targets, features = target_rows(folder, chosen), feature_rows(folder, chosen)

    sections = [
        f"Measured on {os.cpu_count()} cores of an {platform.machine()} machine, with Python "
        f"{platform.python_version()} and NumPy {np.__version__}. The long log is "
        + ("KTH SP2's, of the Parallel Workloads Archive." if arguments.kth else "generated."),
        markdown_table(("Work", "Time", "Target", "Against Go", "Peak MB"), targets),
        markdown_table(("Work", "Through", "At n", "At 10 n"), features),
    ]
    text = "\n\n".join(sections) + "\n"
    print(text)
    if not arguments.only:
        with replacing(TIMINGS) as scratch:
            scratch.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
