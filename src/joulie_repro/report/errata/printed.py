"""Claims that can be checked with no simulation, from the reports' own figures and settings."""

import numpy as np

from joulie_repro.experiment.api import job_table
from joulie_repro.kinds import KINDS
from joulie_repro.report import derivations
from joulie_repro.report.claims import Claim, verdict
from joulie_repro.report.published import EXPERIMENTS, PREDICTED, PUBLISHED_SEEDS, published_runs
from joulie_repro.report.reruns import Reruns
from joulie_repro.report.wording import listing, span
from joulie_repro.sim.laws import cpu_speed

_ROUNDING = 0.05  # of a figure that is printed with one decimal


def _h100_loss(reruns: Reruns) -> Claim:
    gpu, printed_pct = reruns.scenario("h100").gpus["h100-nvl"], derivations.PRINTED_LOSS_PCT
    formula, limit, code, *_ = derivations.cap_losses_pct(gpu, 0.65).values()
    return Claim(
        ["h100"],
        f"A 65% cap loses 1 − 0.65^(1/1.5) ≈ {printed_pct}% of a GPU's speed.",
        verdict(abs(formula - printed_pct) < _ROUNDING),
        f"The expression is {formula:.2f}%, and Joulie's code used another that gives {code:.1f}%.",
        "The expression holds if the cap scales only the power above idle. A limit on all the "
        f"watts of the printed curve loses {limit:.1f}% at full load, and nothing below a load of "
        f"{100 * derivations.free_load(gpu, 0.65):.0f}%.",
    )


def _mi300x_loss(reruns: Reruns) -> Claim:
    gpu = reruns.scenario("heterogeneous").gpus["mi300x"]
    formula, *_ = derivations.cap_losses_pct(gpu, 0.65).values()
    return Claim(
        ["heterogeneous"],
        "The MI300X loses 38.2% of its speed to that cap.",
        verdict(abs(formula - 38.2) < _ROUNDING),
        f"The report's expression gives {formula:.1f}%.",
        f"It is 1 − 0.65^(1/{gpu.gamma:g}) for this card.",
    )


def _cpu_loss(reruns: Reruns) -> Claim:
    speed = cpu_speed(reruns.scenario("cpu-only").policy.cpu_eco_cap, np.array([0.7, 0.9]))
    return Claim(
        ["cpu-only"],
        "The eco nodes' 20% lower frequency slows a job by 14–18%.",
        verdict(np.allclose(1 - speed, [0.14, 0.18])),
        f"The speed falls by {span(100 * (1 - speed), 0)}%.",
        f"The job then takes {span(100 * (1 / speed - 1), 0)}% longer. These figures are for jobs "
        "that lose 0.7% to 0.9% of their speed for each 1% of frequency.",
    )


def _w7900_cap(reruns: Reruns) -> Claim:
    gpu = reruns.scenario("heterogeneous").gpus["w7900"]
    return Claim(
        ["heterogeneous"],
        "Every GPU of an eco node is capped at 65%.",
        verdict(0.65 * gpu.peak_w >= gpu.lowest_cap_w),
        f"For the W7900 that is {0.65 * gpu.peak_w:.0f} W, and the lowest cap that the card "
        f"accepts is {gpu.lowest_cap_w:.0f} W.",
    )


def _idle_floor(reruns: Reruns) -> Claim:
    h100 = reruns.scenario("h100")
    gpu_floor_w = derivations.gpu_idle_floor_w(h100)
    cpu_nodes_w = sum(g.count * h100.cpus[g.cpu].idle_w for g in h100.nodes if not g.gpu)
    capped_w = published_runs("h100").query("baseline != 'A'")["avg_power_w"]
    under_floor = (capped_w < gpu_floor_w + cpu_nodes_w).sum()
    mixed_floor_w = derivations.gpu_idle_floor_w(reruns.scenario("heterogeneous"))
    mixed_w = published_runs("heterogeneous")["avg_power_w"]
    return Claim(
        ["heterogeneous", "h100"],
        "Idle GPUs draw their printed watts, which in h100 is 80 W × 264 = 21,120 W.",
        verdict(not under_floor and (mixed_w >= mixed_floor_w).all()),
        f"The product is {gpu_floor_w:,.0f} W, and the runs used "
        f"{h100.gpus['h100-nvl'].as_run_curve[0]:.0f} W for each GPU.",
        "Add the idle power of the nodes without GPUs, and the printed floor is above the average "
        f"power in {under_floor} of the {len(capped_w)} runs of B and C in h100. In heterogeneous, "
        f"the GPUs' printed idle power is {mixed_floor_w:,.0f} W. That is above the average power "
        f"in {(mixed_w < mixed_floor_w).sum()} of the {len(mixed_w)} runs.",
    )


def _cores(reruns: Reruns) -> Claim:
    cores = [reruns.scenario(name).core_count for name in EXPERIMENTS]
    return Claim(
        list(EXPERIMENTS),
        "The clusters have 2304, about 5800 and about 7100 cores.",
        verdict(np.allclose(cores, [2304, 5800, 7100], rtol=0.02)),
        f"The inventories add up to {listing(cores)}.",
    )


def _fourth_nodes(reruns: Reruns) -> Claim:
    nodes = reruns.scenario(PREDICTED).node_count
    return Claim(
        [PREDICTED],
        "The cluster has 8 nodes.",
        verdict(nodes == 8),
        f"The report's configuration has {nodes} nodes.",
    )


def _throughput(reruns: Reruns) -> Claim:
    scenario, runs = reruns.scenario("cpu-only"), published_runs("cpu-only")
    true_rate = scenario.workload.jobs / (runs["wall_s"] * scenario.time_scale / 3600)
    factor = (runs["throughput_jobs_per_sim_hr"] / true_rate).mean()
    return Claim(
        ["cpu-only"],
        "The throughput is about 274 jobs per sim-hour.",
        verdict(abs(factor - 1) < 0.01),
        f"{scenario.workload.jobs:,} jobs in the published times make {true_rate.mean():.0f}.",
        "The report counted the records of its job file, which has two for each job. "
        "Its comparisons between baselines are not affected.",
    )


def _job_counts(reruns: Reruns) -> Claim:
    mixed, h100 = (
        [len(job_table(reruns.scenario(name), seed=seed)) for seed in PUBLISHED_SEEDS]
        for name in ("heterogeneous", "h100")
    )
    return Claim(
        ["heterogeneous", "h100"],
        "The workloads have 200 and 500 jobs.",
        verdict(set(mixed) == {200} and set(h100) == {500}),
        f"The three seeds ran {listing(mixed)} jobs, and {listing(h100)} jobs.",
        "The printed numbers of jobs were generated. The harness then kept only "
        f"{len(KINDS)} kinds of job, as it was meant to.",
    )


def _same_workload(reruns: Reruns) -> Claim:
    h100, mixed = (reruns.scenario(name).workload for name in ("h100", "heterogeneous"))
    return Claim(
        ["h100"],
        "The workload is the same as in heterogeneous.",
        verdict(h100 == mixed),
        f"It has {h100.jobs} jobs against {mixed.jobs}.",
        f"They arrive {h100.mean_interarrival_s:.2f} s apart on average, against "
        f"{mixed.mean_interarrival_s:.2f} s.",
    )


ARITHMETIC = (_h100_loss, _mi300x_loss, _cpu_loss, _w7900_cap, _idle_floor)
SET_UP = (_cores, _fourth_nodes, _throughput, _job_counts, _same_workload)
