"""Simulations that check the formula for a cap's saving, and that place scenarios on its map."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from joulie_repro.experiment.api import job_table, simulate
from joulie_repro.report.cap_formula import CappedGpu
from joulie_repro.report.effects import compare, saving_of
from joulie_repro.report.wording import with_interval
from joulie_repro.scenario import Scenario
from joulie_repro.settings import Seeds, load_scenario, parse_seeds

_CHECK_JOBS = 600
_CHECK_GAPS_S = (
    3200,
    1200,
    650,
    430,
    300,
    120,
)  # between arrivals, from a quiet node to a full one


def check_formula(scenario: Scenario, draws: Sequence[float], seeds: Seeds) -> pd.DataFrame:
    """What E saves on one node of the scenario, simulated and by the formula, as the node fills."""
    gpus = {draw: replace(CappedGpu.of(scenario), draw=draw) for draw in draws}
    draw_of = {float(gpu.gpu_util): draw for draw, gpu in gpus.items()}
    runs = simulate(
        scenario,
        seeds=seeds,
        baselines="A,E",
        settings={f"nodes.{scenario.nodes[0].name}.count": 1, "workload.jobs": _CHECK_JOBS},
        sweep={"workload.gpu_util": list(draw_of), "workload.mean_interarrival_s": _CHECK_GAPS_S},
    )
    means = compare(runs.assign(held_s=runs["gpu_utilisation"] * runs["wall_s"]))
    uncapped, capped = (means[means["baseline"] == name].reset_index() for name in "AE")
    load = (uncapped["held_s"] / uncapped["window_s"]).to_numpy()
    draw = np.array([draw_of[util] for util in uncapped["workload.gpu_util"]])
    columns = {
        "draw": draw,
        "load": load,
        "simulated_pct": -capped["energy_change_pct"],
        "formula_pct": replace(CappedGpu.of(scenario), draw=draw).saved_pct(load),
    }
    return pd.DataFrame(columns)


def place_on_the_map(name: str, seeds: Seeds) -> dict[str, object]:
    """A scenario's load and job draw, and what E saves there with the scenario's own caps.

    The load and the draw are those of the GPUs, or of the CPUs on a cluster without any.
    """
    scenario = load_scenario(name)
    policy = scenario.policy
    runs = simulate(scenario, model="measured", seeds=seeds, baselines="A,E")
    held = runs["gpu_utilisation" if scenario.gpu_count else "core_utilisation"]
    uncapped, capped = (
        row for _, row in compare(runs.assign(held_s=held * runs["wall_s"])).iterrows()
    )
    return {
        "Scenario": name,
        "Load (%)": 100 * uncapped["held_s"] / uncapped["window_s"],
        "Draw (%)": 100 * _mean_draw(scenario, parse_seeds(seeds)[0]),
        "E saves (%)": with_interval(saving_of(capped)),
        "Cap (%)": 100 * (policy.gpu_eco_cap if scenario.gpu_count else policy.cpu_eco_cap),
        "Idle floor (% of energy)": 100 * uncapped["idle_kwh"] / uncapped["energy_kwh"],
    }


def _mean_draw(scenario: Scenario, seed: int) -> float:
    """What one seed's jobs draw on the cluster's average device, as a share of its peak."""
    jobs = job_table(scenario, seed=seed)
    if scenario.gpu_count:
        util = np.average(jobs["gpu_util"], weights=jobs["gpus"] * jobs["gpu_s"])
        devices = [(g.count * g.gpus, scenario.gpus[g.gpu]) for g in scenario.nodes if g.gpu]
        watts = [(count * gpu.idle_w, count * gpu.peak_w) for count, gpu in devices]
    else:
        util = np.average(jobs["cpu_util"], weights=jobs["cores"] * jobs["cpu_s"])
        nodes = [(group.count, scenario.cpus[group.cpu]) for group in scenario.nodes]
        watts = [(count * cpu.idle_w, count * cpu.peak_w) for count, cpu in nodes]
    idle_w, peak_w = np.sum(watts, axis=0)
    return float((idle_w + (peak_w - idle_w) * util) / peak_w)
