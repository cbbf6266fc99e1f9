"""CPU jobs on the free cores of GPU nodes, against two ways of giving each job whole nodes."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.experiment.api import Details, simulate_in_detail
from joulie_repro.report.statistics import Estimate, change_estimate
from joulie_repro.report.window import over_window
from joulie_repro.report.wording import with_interval
from joulie_repro.settings import Seeds
from joulie_repro.studies.centre import CORES, Centre

WHOLE_NODES, LENDING, SHARING = "whole nodes", "lending", "sharing"
MEASURES = {
    "wait": "Wait of all jobs",
    "wait_against_lending": "The same, against lending",
    "cpu_wait": "Wait of CPU jobs",
    "gpu_wait": "Wait of GPU jobs",
    "makespan": "Time to finish",
}


def coschedule(
    centre: Centre, interference: Sequence[float], seeds: Seeds
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outcomes of whole nodes, lending, and sharing at each interference; and the utilisation.

    An outcome has the mean waits in minutes. For `energy` and each of `MEASURES` it has
    `NAME_change`, an estimate of the change from whole nodes unless the name says otherwise.
    Under sharing, a CPU job runs in parts of half a node, so that a part fits beside a GPU job.
    """

    def run(jobs: Callable[[int], pd.DataFrame], **sharing: Any) -> Details:
        settings = {f"sharing.{key}": value for key, value in sharing.items()}
        return simulate_in_detail(
            centre.scenario(), jobs=jobs, seeds=seeds, baselines="A", settings=settings
        )

    whole = run(centre.workload, allocation="whole-node")
    lending = run(partial(_holding_all_cores, centre), cores_kept_per_gpu=0)
    options = {(WHOLE_NODES, math.nan): whole, (LENDING, math.nan): lending}
    in_halves = partial(centre.workload, cpu_parts_per_node=2)
    for loss in sorted({0, *interference}):
        options[SHARING, loss] = run(in_halves, interference=loss)
    outcomes = pd.DataFrame(
        {"option": option, "interference": loss} | _outcome(details, whole, lending)
        for (option, loss), details in options.items()
    )
    return outcomes, _utilisation(centre, {WHOLE_NODES: whole, SHARING: options[SHARING, 0]})


def break_even(outcomes: pd.DataFrame, measure: str) -> Estimate:
    """The interference at which sharing first does as badly as whole nodes, by interpolation.

    It is 0 if sharing never does better, and infinite if it does at every interference tried.
    The ends are where the ends of the change's interval reach zero.
    """
    sharing = outcomes[outcomes["option"] == SHARING]
    loss = sharing["interference"].to_numpy()

    def crossing(change: Sequence[float]) -> float:
        if np.isnan(change).any():
            return math.nan
        first = next((place for place, value in enumerate(change) if value >= 0), None)
        if first is None:
            return math.inf
        around = slice(max(0, first - 1), first + 1)
        return float(np.interp(0, change[around], loss[around]))

    change, low, high = zip(*sharing[f"{measure}_change"], strict=True)
    return Estimate(crossing(change), crossing(high), crossing(low))


def break_even_text(outcomes: pd.DataFrame) -> str:
    """Where sharing stops shortening the wait of all jobs, and how the GPU jobs fare there."""

    def fate(measure: str, rival: str) -> str:
        loss, low, high = break_even(outcomes, measure)
        if not loss > 0:  # NaN, if no job waits under the rival
            return f"Sharing does not shorten the mean wait against {rival}."
        if loss == math.inf:
            return f"Sharing beats {rival} at every interference that we ran."
        ends = "" if math.isnan(low) else f" (95% interval {_span(outcomes, low, high)})"
        return f"Against {rival}, the mean wait breaks even at **{loss:.0%} interference**{ends}."

    sentences = [fate("wait", WHOLE_NODES)]
    if 0 < (loss := break_even(outcomes, "wait").value) < math.inf:
        sentences.append(
            f"That mean hides who waits. The GPU jobs then wait {_gpu_wait_at(outcomes, loss):.0f} "
            f"minutes, against {outcomes['gpu_wait'].iloc[0]:.0f} with whole nodes."
        )
    return " ".join([*sentences, fate("wait_against_lending", LENDING)])


def break_even_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for measure, name in MEASURES.items():
        loss, low, high = break_even(outcomes, measure)
        texts = _span(outcomes, loss), _span(outcomes, low, high)
        rows.append((name, *texts, _gpu_wait_at(outcomes, loss)))
    columns = ["Measure", "Break-even", "95% interval", "GPU jobs' wait there (min)"]
    return pd.DataFrame(rows, columns=columns)


def outcome_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    losses = outcomes["interference"].map(" at {:.0%}".format, na_action="ignore").fillna("")
    columns = {
        "Option": outcomes["option"] + losses,
        "CPU jobs' wait (min)": outcomes["cpu_wait"],
        "GPU jobs' wait (min)": outcomes["gpu_wait"],
        "Change in wait of all jobs (%)": [with_interval(c, 0) for c in outcomes["wait_change"]],
        "Change in time to finish (%)": [with_interval(c) for c in outcomes["makespan_change"]],
        "Energy saved (%)": [with_interval(-change) for change in outcomes["energy_change"]],
    }
    return pd.DataFrame(columns)


def _span(outcomes: pd.DataFrame, *losses: float) -> str:
    """Such as "28%" or "28% to over 40%"."""
    if np.isnan(losses).any():
        return "–"
    beyond = f"over {outcomes['interference'].max():.0%}"
    return " to ".join(
        dict.fromkeys(beyond if loss == math.inf else f"{loss:.0%}" for loss in losses)
    )


def _gpu_wait_at(outcomes: pd.DataFrame, loss: float) -> float:
    sharing = outcomes[outcomes["option"] == SHARING]
    return float(np.interp(loss, sharing["interference"], sharing["gpu_wait"], right=math.nan))


def _holding_all_cores(centre: Centre, seed: int) -> pd.DataFrame:
    """The jobs hold whole nodes, so that no two meet. A GPU job uses no more cores than before."""
    jobs = centre.workload(seed)
    cores = CORES * jobs["nodes"]
    return jobs.assign(cores=cores, cpu_util=jobs["cpu_util"] * jobs["cores"] / cores)


def _outcome(details: Details, whole: Details, lending: Details) -> dict[str, Any]:
    """The energies are over the common window of this option and whole nodes."""
    both = pd.concat([details.runs, whole.runs], ignore_index=True)
    energy, whole_energy = np.split(over_window(both, keys=["model"])["energy_kwh"].to_numpy(), 2)
    ours = _minutes(details).assign(energy=energy)
    theirs = _minutes(whole).assign(energy=whole_energy)
    changes = {f"{name}_change": change_estimate(ours[name], theirs[name]) for name in ours}
    changes["wait_against_lending_change"] = change_estimate(
        ours["wait"], _minutes(lending)["wait"]
    )
    return {name: ours[name].mean() for name in ("wait", "cpu_wait", "gpu_wait")} | changes


def _minutes(details: Details) -> pd.DataFrame:
    """A row per seed."""
    jobs = details.jobs
    wait_s, is_gpu = jobs["wait_s"], jobs["gpus"] > 0
    waits = {"wait": wait_s, "cpu_wait": wait_s.mask(is_gpu), "gpu_wait": wait_s.where(is_gpu)}
    by_seed = pd.DataFrame(waits).groupby(jobs["seed"]).mean().fillna(0)
    return details.runs.set_index("seed")["wall_s"].to_frame("makespan").join(by_seed) / 60


def _utilisation(centre: Centre, options: dict[str, Details]) -> pd.DataFrame:
    """The percentage of each resource that jobs hold, by node type, over the common window."""
    window_s = np.max([details.runs["wall_s"] for details in options.values()], axis=0).sum()
    groups = pd.DataFrame(group.model_dump() for group in centre.scenario().nodes).set_index("name")
    percent: dict[str, pd.DataFrame] = {}
    for option, details in options.items():
        held = details.allocations
        is_gpu, node_share = held["gpus"] > 0, held["cores"] / CORES
        amounts = held[["cores", "gpus"]].assign(
            memory_gib=np.where(is_gpu, centre.gpu_job_gib, node_share * centre.cpu_job_gib),
            network_gbps=np.where(is_gpu, centre.gpu_job_gbps, node_share * centre.cpu_job_gbps),
        )
        used = amounts.mul(held["end_s"] - held["start_s"], axis=0).groupby(held["group"]).sum()
        installed = groups[used.columns].mul(groups["count"], axis=0).replace(0, np.nan)
        percent[option] = 100 * used / installed / window_s
    return pd.concat(percent, names=["option", "group"]).reset_index()
