"""Fitting a scenario's idle and busy watts to a meter's readings."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from joulie_repro.advice.meter import MeterSource, in_name_order, joules_until, read_meter
from joulie_repro.arrays import Floats
from joulie_repro.errors import InputError
from joulie_repro.experiment.api import simulate_in_detail
from joulie_repro.experiment.request import scenario_for
from joulie_repro.scenario import Scenario
from joulie_repro.settings import ScenarioSource, Settings, load_scenario
from joulie_repro.workload.logs import LogSource, read_jobs

LEAST_HOURS = 4
_LEAST_NODE_W = 3  # readings that give a node less than this are probably in kilowatts
# The readings may not tell idle from busy watts, as when the load never changes. A slight pull
# then keeps the scenario's own proportions.
_PULL = 0.003
_PARTS = ["idle_w", "cpu_work_w", "gpu_work_w"]  # each is multiplied by a fitted factor


@dataclass(frozen=True)
class Calibration:
    """What `fit_meter` returns. Its errors are mean misses an hour, in percent of the reading."""

    scenario: Scenario
    """The scenario, with its watts fitted to all the readings."""
    settings: dict[str, float]
    """The keys that the fit changed, with their new values."""
    hours: pd.DataFrame
    """For each hour from `time_s`: the meter's `power_w`, the scenario's `unfitted_w`, and the
    `predicted_w` of a trial fit. That fit saw only the hours that are marked `fitted`."""
    unused_readings: int
    """The readings from before the log's start or after its last job."""

    @property
    def error_pct(self) -> float:
        """The trial fit's error on the hours that it did not see."""
        return self._error_pct(self.hours["predicted_w"])

    @property
    def unfitted_error_pct(self) -> float:
        """The error of the scenario's own watts on those hours."""
        return self._error_pct(self.hours["unfitted_w"])

    @property
    def constant_error_pct(self) -> float:
        """The error of simply repeating the mean of the fitted hours."""
        return self._error_pct(self.hours.query("fitted")["power_w"].mean())

    def summary(self) -> str:
        """The errors, in a few sentences."""
        fitted = int(self.hours["fitted"].sum())
        text = (
            f"Fitted to the meter's first {fitted:,} hours, the replay misses the other "
            f"{len(self.hours) - fitted:,} by {self.error_pct:.1f}% an hour on average. A constant "
            f"misses them by {self.constant_error_pct:.1f}%, and the watts that you gave by "
            f"{self.unfitted_error_pct:.1f}%."
        )
        unused = f" {self.unused_readings:,} readings lie outside the log, and were not used."
        return text + (unused if self.unused_readings else "")

    def toml(self) -> str:
        """The fitted tables, to replace those of the scenario file."""
        tables = []
        for path in dict.fromkeys(key.rpartition(".")[0] for key in self.settings):
            table, _, name = path.partition(".")
            keys = getattr(self.scenario, table)
            keys = (keys[name] if name else keys).model_dump(exclude_unset=True, exclude_none=True)
            title = f"{table}.{json.dumps(name, ensure_ascii=False)}" if name else table
            lines = (f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in keys.items())
            tables.append("\n".join([f"[{title}]", *lines]))
        return "\n\n".join(tables)

    def _error_pct(self, watts: "pd.Series[float] | float") -> float:
        misses = (watts / self.hours["power_w"] - 1).abs()
        return float(100 * misses[~self.hours["fitted"]].mean())


def calibrate(scenario: ScenarioSource, jobs: LogSource, meter: MeterSource) -> Scenario:
    """The scenario with its watts fitted to a meter. `fit_meter` also gives the fit's error.

    `jobs` is a job file or a job table. `meter` is a CSV file or a DataFrame with the columns
    `time_s`, in seconds from the log's start, and `power_w`, the whole cluster's mean watts from
    then until the next reading.
    """
    return fit_meter(scenario, jobs, meter).scenario


def fit_meter(
    scenario: ScenarioSource,
    jobs: LogSource,
    meter: MeterSource,
    *,
    settings: Settings = None,
    trial_hours: int | None = None,
) -> Calibration:
    """Fit a scenario as `calibrate` does, and test the method on hours that it has not seen.

    One factor scales the idle watts of all nodes, and one the watts that their CPUs add at work.
    A third scales what the GPUs add, through `assume.gpu_util` where it can. The test is a trial
    fit to the first `trial_hours` of the readings, or to the first half.
    """
    readings, table = read_meter(meter), read_jobs(jobs).table
    cluster = _with_some_watts(scenario_for(scenario, None, settings, replays_a_file=True))
    hours, used = _hourly_parts(cluster, table, readings)
    count = len(hours) // 2 if trial_hours is None else trial_hours
    if not isinstance(count, int) or not 2 <= count < len(hours):
        raise InputError(f"the trial has {count!r} hours; give from 2 to {len(hours) - 1:,}")
    changes = _settings(cluster, table, *_factors(hours))
    checked = hours[["time_s", "power_w"]].assign(
        unfitted_w=hours["fixed_w"] + hours[_PARTS].sum(axis=1),
        predicted_w=hours["fixed_w"] + hours[_PARTS] @ _factors(hours.iloc[:count]),
        fitted=np.arange(len(hours)) < count,
    )
    fitted = load_scenario(load_scenario(scenario, settings), changes)
    return Calibration(fitted, changes, checked, len(readings) - used)


def _cpu_names(cluster: Scenario) -> list[str]:
    return sorted({group.cpu for group in cluster.nodes})


def _with_some_watts(cluster: Scenario) -> Scenario:
    """No factor can raise zero watts, so start those from one."""
    changes = {}
    for name in _cpu_names(cluster):
        cpu = cluster.cpus[name]
        changes[f"cpus.{name}.idle_w"] = idle_w = cpu.idle_w or 1
        changes[f"cpus.{name}.peak_w"] = idle_w + (cpu.peak_w - cpu.idle_w or 1)
    return load_scenario(cluster, changes)


def _hourly_parts(
    cluster: Scenario, table: pd.DataFrame, readings: pd.DataFrame
) -> tuple[pd.DataFrame, int]:
    """The readings and the parts of the replay's watts by hour, and the readings that this used."""
    # The meter saw each job when it really started. A record of energy would hide the watts.
    started_s = table["submit_s"] + table.get("recorded_wait_s", pd.Series(0, table.index)).fillna(
        0
    )
    table = table.assign(submit_s=started_s).drop(columns="energy_j", errors="ignore")
    cpus = {name: cluster.cpus[name] for name in _cpu_names(cluster)}
    sweep = [{f"cpus.{name}.peak_w": cpu.peak_w for name, cpu in cpus.items()}]
    if cluster.gpu_count:  # with CPUs that add nothing, the work is the GPUs' alone
        sweep.append({f"cpus.{name}.peak_w": cpu.idle_w for name, cpu in cpus.items()})
    details = simulate_in_detail(
        in_name_order(cluster), jobs=table, baselines="A", seeds=1, sweep=sweep
    )
    whole, *gpus_alone = (run for _, run in details.power.groupby(list(sweep[0]), sort=False))

    wall_s = details.runs["wall_s"].max()
    used = readings.query("time_s >= 0 and time_s < @wall_s")

    def joules(power: pd.DataFrame, column: str) -> Floats:
        return joules_until(power, used["end_s"], column) - joules_until(
            power, used["time_s"], column
        )

    seconds = used["end_s"] - used["time_s"]
    gpu_work = joules(gpus_alone[0], "work_w") if gpus_alone else 0
    idle_w = sum(group.count * cpus[group.cpu].idle_w for group in cluster.nodes)
    parts = {
        "power_w": used["power_w"] * seconds,
        "idle_w": idle_w * seconds,
        "fixed_w": joules(whole, "idle_w") - idle_w * seconds,  # the idle GPUs
        "cpu_work_w": joules(whole, "work_w") - gpu_work,
        "gpu_work_w": gpu_work,
    }
    hour_s = used["time_s"] // 3600 * 3600
    hours = pd.DataFrame(parts).groupby(hour_s).sum().div(seconds.groupby(hour_s).sum(), axis=0)
    if len(hours) < LEAST_HOURS:
        raise InputError(
            f"the meter has readings in {len(hours)} of the log's hours, and a fit needs "
            f"{LEAST_HOURS}; time_s must count seconds from the log's start, up to {wall_s:,.0f}"
        )
    least_w = hours["fixed_w"] + _LEAST_NODE_W * cluster.node_count
    if (hours["power_w"] < least_w).mean() > 0.5 or not hours["power_w"].all():
        lowest = hours["power_w"].idxmin()
        raise InputError(
            f"the meter reads {hours['power_w'].min():,.0f} W in the hour from {lowest:,.0f} s, "
            "which is too little for this cluster; give its watts, and drop hours without a reading"
        )
    return hours.reset_index(), len(used)


def _factors(hours: pd.DataFrame) -> Floats:
    """The factors of `_PARTS`, none of them negative, with the least squared misses."""
    parts, target = hours[_PARTS].to_numpy(), (hours["power_w"] - hours["fixed_w"]).to_numpy()
    common = target.sum() / parts.sum()
    pull = _PULL * np.linalg.norm(parts, axis=0)
    factors, _ = nnls(np.vstack([parts, np.diag(pull)]), np.concatenate([target, pull * common]))
    return np.where(pull > 0, factors, 1)


def _settings(
    cluster: Scenario, table: pd.DataFrame, idle: float, cpu_work: float, gpu_work: float
) -> dict[str, Any]:
    changes = {}
    for name in _cpu_names(cluster):
        cpu = cluster.cpus[name]
        changes[f"cpus.{name}.idle_w"] = idle * cpu.idle_w
        changes[f"cpus.{name}.peak_w"] = idle * cpu.idle_w + cpu_work * (cpu.peak_w - cpu.idle_w)
    if (table["gpu_s"] > 0).any():
        # A card's peak is its highest cap, which is known. So the draw gives way first.
        if cluster.model == "measured" and "gpu_util" not in table:
            wanted = gpu_work * cluster.assumptions.gpu_util
            changes["assume.gpu_util"], gpu_work = min(1, wanted), max(1, wanted)
        for name in sorted({group.gpu for group in cluster.nodes if group.gpu and gpu_work != 1}):
            gpu = cluster.gpus[name]
            for key, watts in (("peak_w", gpu.peak_w), ("min_cap_w", gpu.lowest_cap_w)):
                changes[f"gpus.{name}.{key}"] = gpu.idle_w + max(0.1, gpu_work) * (
                    watts - gpu.idle_w
                )
    return {key: round(float(value), 3) for key, value in changes.items()}
