"""The power models against measurements of CPUs at a lowered clock."""

import pandas as pd

from joulie_repro import fitting
from joulie_repro.hardware import Cpu
from joulie_repro.measurements import cpu_frequencies
from joulie_repro.report.real_hardware import ENERGY_SAVED, SPEED_LOST
from joulie_repro.sim import laws, measured
from joulie_repro.sim.curves import CpuCurve

LULESH_IDLE_SHARE = 0.23  # assumed, from the built-in xeon-8480; it was not recorded
LULESH_GHZ = (2.0, 1.4, 1.0)


def archer2() -> pd.DataFrame:
    """What the lower clock did to each of ARCHER2's benchmarks."""
    runs = cpu_frequencies().query("source == 'archer2'").sort_values("speed")
    return pd.DataFrame(
        {"Benchmark": run["workload"], **_percentages(run["speed"], run["power_ratio"])}
        for run in runs.to_dict("records")
    )


def archer2_models() -> pd.DataFrame:
    """ARCHER2's median benchmark, and each model's answer for a busy node with a guessed idle."""
    runs = cpu_frequencies().query("source == 'archer2'")
    clock, peak_w = runs[["clock_share", "uncapped_w"]].median()
    rows = [{"Source": "ARCHER2's median", **archer2().median(numeric_only=True)}]
    for name, response in (("measured", _measured), ("printed formula", _printed)):
        for idle_w in fitting.ARCHER2_IDLE_W:
            answer = response(Cpu(idle_w=idle_w, peak_w=peak_w), clock)
            rows.append({"Source": f"{name}, idle {idle_w} W", **answer})
    return pd.DataFrame(rows)


def lulesh() -> pd.DataFrame:
    """LULESH at three clocks, beside what `measured` says of a job of the default sensitivity."""
    rows = []
    for run in cpu_frequencies().query("source == 'rrze-lulesh'").to_dict("records"):
        if run["ghz"] in LULESH_GHZ:
            cpu = Cpu(idle_w=LULESH_IDLE_SHARE * run["uncapped_w"], peak_w=run["uncapped_w"])
            seen = _percentages(run["speed"], run["power_ratio"])
            predicted = _measured(cpu, run["clock_share"])
            rows.append(
                {
                    "CPU": run["cpu"].removeprefix("2x "),
                    "Clock (%)": 100 * run["clock_share"],
                    ENERGY_SAVED: seen[ENERGY_SAVED],
                    "Predicted saving (%)": predicted[ENERGY_SAVED],
                    SPEED_LOST: seen[SPEED_LOST],
                    "Predicted loss (%)": predicted[SPEED_LOST],
                }
            )
    return pd.DataFrame(rows)


def _measured(cpu: Cpu, clock: float) -> dict[str, float]:
    curve = fitting.curve_of(CpuCurve, cpu)
    speed = measured.cpu_speed(fitting.LOG_SENSITIVITY, clock, curve)
    return _percentages(speed.item(), measured.cpu_watts(1, clock, curve).item() / cpu.peak_w)


def _printed(cpu: Cpu, clock: float) -> dict[str, float]:
    watts = laws.cpu_watts(1, clock, cpu.idle_w, cpu.peak_w, cpu.alpha, cpu.beta)
    speed = laws.cpu_speed(clock, fitting.LOG_SENSITIVITY)
    return _percentages(speed.item(), watts.item() / cpu.peak_w)


def _percentages(speed: float, power_ratio: float) -> dict[str, float]:
    return {ENERGY_SAVED: 100 * (1 - power_ratio / speed), SPEED_LOST: 100 * (1 - speed)}
