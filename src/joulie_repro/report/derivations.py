"""The closed forms that the book derives."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from joulie_repro.arrays import Floats
from joulie_repro.experiment.plan import make_case
from joulie_repro.hardware import Cpu, Gpu
from joulie_repro.scenario import Scenario
from joulie_repro.sim import laws
from joulie_repro.sim.as_run import laws as as_run_laws
from joulie_repro.sim.as_run.control_loop import BURST
from joulie_repro.sim.laws import Values

PRINTED_LOSS_PCT = 24.7  # report 03, for a 65% cap on the H100 NVL
CALLS_PER_JOB = 2  # one creates its pod, and one deletes it


def cap_losses_pct(gpu: Gpu, cap: Values, gamma: Values | None = None) -> dict[str, Floats]:
    """The speed that a fully busy GPU loses to a cap, as a share of peak, in three readings."""
    gamma = gpu.gamma if gamma is None else gamma
    cap_w = cap * gpu.peak_w
    speeds = {
        "printed formula": laws.documented_gpu_speed(cap_w, gpu.peak_w, gamma),
        "limit on the printed curve": laws.highest_gpu_load(cap_w, gpu.idle_w, gpu.peak_w, gamma),
        "Joulie's code": as_run_laws.gpu_speed(cap, 1, gamma, gpu.as_run_epsilon, gpu.as_run_mu),
    }
    return {reading: 100 * (1 - speed) for reading, speed in speeds.items()}


def free_load(gpu: Gpu, cap: float) -> float:
    """The load below which a power limit costs nothing."""
    return float(laws.highest_gpu_load(gpu.cap_w(cap), gpu.idle_w, gpu.peak_w, gpu.gamma))


def gpu_idle_floor_w(scenario: Scenario) -> float:
    gpu_groups = (group for group in scenario.nodes if group.gpu)
    return sum(g.count * g.gpus * scenario.gpus[str(g.gpu)].idle_w for g in gpu_groups)


def idle_floor_w(scenario: Scenario) -> float:
    """What the cluster draws with no job, by the printed curves."""
    cpus_w = sum(group.count * scenario.cpus[group.cpu].idle_w for group in scenario.nodes)
    return cpus_w + gpu_idle_floor_w(scenario)


def greatest_saving_pct(scenario: Scenario, avg_power_w: float) -> float:
    """What a cap could save if it removed all power above idle and did not lengthen the run."""
    return 100 * (1 - idle_floor_w(scenario) / avg_power_w)


def floor_row(scenario: Scenario, uncapped: pd.DataFrame) -> dict[str, object]:
    """The floor and the bound, for some runs of baseline A."""
    avg_power_w = float(np.average(uncapped["avg_power_w"], weights=uncapped["wall_s"]))
    return {
        "Experiment": scenario.name,
        "Idle floor (W)": idle_floor_w(scenario),
        "A's average (W)": avg_power_w,
        "Bound (%)": greatest_saving_pct(scenario, avg_power_w),
    }


def cpu_joules_per_work_s(cpu: Cpu, u: Values, f: float, s: float) -> Floats:
    """A node's energy for one second's work at full speed, idle power included."""
    watts = laws.cpu_watts(u, f, cpu.idle_w, cpu.peak_w, cpu.alpha, cpu.beta)
    return watts / laws.cpu_speed(f, s)


def gpu_joules_per_work_s(gpu: Gpu, g: Values, cap: float, model: str) -> Floats:
    """A GPU's energy for one second's work at full speed, idle power included."""
    if model == "documented":
        speed = laws.documented_gpu_speed(gpu.cap_w(cap), gpu.peak_w, gpu.gamma)
    else:
        speed = laws.limited_gpu_speed(g, free_load(gpu, cap))
    return laws.gpu_watts(g * speed, gpu.idle_w, gpu.peak_w, gpu.gamma) / speed


def cpu_break_even(cpu: Cpu, f: float, s: float) -> float:
    """The load above which a frequency cap saves energy, or NaN if none up to 1 does."""
    speed = float(laws.cpu_speed(f, s))
    return _break_even(cpu, speed, f**cpu.beta, cpu.alpha)


def gpu_break_even(gpu: Gpu, cap: float, model: str) -> float:
    """The utilisation above which a GPU cap saves energy, or NaN if none up to 1 does."""
    if model == "documented":
        speed = float(laws.documented_gpu_speed(gpu.cap_w(cap), gpu.peak_w, gpu.gamma))
        return _break_even(gpu, speed, speed**gpu.gamma, gpu.gamma)

    def extra_joules(g: float) -> float:
        return float(
            gpu_joules_per_work_s(gpu, g, cap, model) - gpu_joules_per_work_s(gpu, g, 1, model)
        )

    binds_from = min(1, free_load(gpu, cap) + 1e-6)
    if extra_joules(1) >= 0:
        return np.nan
    return (
        binds_from if extra_joules(binds_from) < 0 else float(brentq(extra_joules, binds_from, 1))
    )


def gpu_break_evens(gpus: Mapping[str, Gpu], cap: float) -> pd.DataFrame:
    models = ("documented", "power-limit")
    return pd.DataFrame(
        {"GPU": name} | {model: gpu_break_even(gpu, cap, model) for model in models}
        for name, gpu in gpus.items()
    )


def partition_row(scenario: Scenario) -> dict[str, object]:
    (static, _), (base, most) = (make_case(scenario, name).performance_nodes for name in "BC")
    return {
        "Experiment": scenario.name,
        "B, performance": static,
        "B, eco": scenario.node_count - static,
        "C, at least": base,
        "C, at most": most,
        "C grows above (jobs)": int(base * scenario.policy.queue_jobs_per_node),
    }


def shortest_rate_limited_s(jobs: int, calls_per_s: float) -> float:
    """The least time in which the client can create and delete so many pods."""
    return (CALLS_PER_JOB * jobs - BURST) / calls_per_s


def _break_even(part: Cpu | Gpu, speed: float, power_share: float, exponent: float) -> float:
    """The load at which the idle energy added equals the dynamic energy saved."""
    idle_added = part.idle_w * (1 / speed - 1)
    dynamic_saved = (part.peak_w - part.idle_w) * (1 - power_share / speed)
    return (idle_added / dynamic_saved) ** (1 / exponent) if idle_added < dynamic_saved else np.nan
