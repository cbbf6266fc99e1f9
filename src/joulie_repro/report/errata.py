"""The reports' claims, each recomputed. The numbers typed here are the printed ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from joulie_repro.experiment.api import job_table, simulate
from joulie_repro.kinds import KINDS
from joulie_repro.report import derivations
from joulie_repro.report.ablation import Ablation
from joulie_repro.report.effects import paired_change, seed_means
from joulie_repro.report.published import (
    EXPERIMENTS,
    PUBLISHED_SEEDS,
    published_means,
    published_runs,
)
from joulie_repro.report.wording import energy_effect, listing, span
from joulie_repro.settings import load_scenario
from joulie_repro.sim.laws import cpu_speed


class Claim(NamedTuple):
    report: str
    printed: str
    recomputed: str
    verdict: str


def errata(repeats: int) -> pd.DataFrame:
    claims = [*_arithmetic(), *_set_up(), *_policies(repeats), *_causes(repeats)]
    return pd.DataFrame(claims).rename(columns=str.capitalize)


def _verdict(holds: object, otherwise: str) -> str:
    return "Holds" if holds else otherwise


def _arithmetic() -> Iterator[Claim]:
    gpus = load_scenario("heterogeneous").gpus
    printed_pct = derivations.PRINTED_LOSS_PCT
    formula, limit, code = derivations.cap_losses_pct(gpus["h100-nvl"], 0.65).values()
    yield Claim(
        "03",
        f"A 65% cap loses 1 − 0.65^(1/1.5) ≈ {printed_pct}% of throughput.",
        f"The expression is {formula:.2f}%, and holds if the cap scales only the dynamic power. "
        f"A limit on the printed curve loses {limit:.1f}% at full load, and nothing below load "
        f"{derivations.free_load(gpus['h100-nvl'], 0.65):.2f}. Joulie's code gives {code:.1f}%.",
        _verdict(abs(formula - printed_pct) < 0.05, "Small slip, and not the formula that ran"),
    )
    mi300x = derivations.cap_losses_pct(gpus["mi300x"], 0.65)["printed formula"]
    yield Claim(
        "02",
        "The MI300X loses 38.2%.",
        f"The same expression gives {mi300x:.1f}%.",
        _verdict(abs(mi300x - 38.2) < 0.05, "Small slip"),
    )
    speed = cpu_speed(0.8, np.array([0.7, 0.9]))
    yield Claim(
        "01",
        "A 20% lower frequency slows a job by 14–18%.",
        f"For sensitivities of 0.7 to 0.9 the speed falls by {span(100 * (1 - speed), 0)}%, so the "
        f"job takes {span(100 * (1 / speed - 1), 0)}% longer.",
        _verdict(np.allclose(1 - speed, [0.14, 0.18]), "Does not follow") + " for speed, not time",
    )
    w7900 = gpus["w7900"]
    yield Claim(
        "02",
        "Every eco GPU is capped at 65%.",
        f"For the W7900 that is {0.65 * w7900.peak_w:.0f} W. Its lowest cap is "
        f"{w7900.lowest_cap_w:.0f} W.",
        _verdict(0.65 * w7900.peak_w >= w7900.lowest_cap_w, "Not possible for that card"),
    )
    yield _idle_floor()


def _idle_floor() -> Claim:
    h100 = load_scenario("h100")
    gpu_floor_w = derivations.gpu_idle_floor_w(h100)
    cpu_nodes_w = sum(g.count * h100.cpus[g.cpu].idle_w for g in h100.nodes if not g.gpu)
    managed_w = published_runs("h100").query("baseline != 'A'")["avg_power_w"]
    under_floor = (managed_w < gpu_floor_w + cpu_nodes_w).sum()
    mixed_floor_w = derivations.gpu_idle_floor_w(load_scenario("heterogeneous"))
    mixed_w = published_runs("heterogeneous")["avg_power_w"]
    return Claim(
        "02, 03",
        "The idle floor is 80 W × 264 = 21,120 W.",
        f"The product is {gpu_floor_w:,.0f} W, but the runs used "
        f"{h100.gpus['h100-nvl'].as_run_curve[0]:.0f} W. With the CPU-only nodes' idle power, the "
        f"printed floor is above {under_floor} of the {len(managed_w)} B and C rows of 03. In 02 "
        f"the printed GPU idle power, {mixed_floor_w:,.0f} W, is above "
        f"{(mixed_w < mixed_floor_w).sum()} of the {len(mixed_w)} rows.",
        _verdict(not under_floor, "Right arithmetic, but not the power that ran"),
    )


def _set_up() -> Iterator[Claim]:
    cores = [load_scenario(name).core_count for name in EXPERIMENTS]
    yield Claim(
        "01, 02, 03",
        "The clusters have 2304, about 5800 and about 7100 cores.",
        f"The inventories add up to {listing(cores)}.",
        _verdict(np.allclose(cores, [2304, 5800, 7100], rtol=0.02), "Totals differ"),
    )
    cpu_only, runs = load_scenario("cpu-only"), published_runs("cpu-only")
    sim_hours = runs["wall_s"] * cpu_only.time_scale / 3600
    true_rate = cpu_only.workload.jobs / sim_hours
    factor = (runs["throughput_jobs_per_sim_hr"] / true_rate).mean()
    yield Claim(
        "01",
        "Throughput is about 274 jobs per sim-hour.",
        f"{cpu_only.workload.jobs:,} jobs in the published wall times make {true_rate.mean():.0f}. "
        "The report counted trace records, of which each job has two.",
        _verdict(abs(factor - 1) < 0.01, f"{factor:.1f} times too high; the ratios are unaffected"),
    )
    ran = {
        name: [len(job_table(name, seed=seed)) for seed in PUBLISHED_SEEDS]
        for name in ("heterogeneous", "h100")
    }
    yield Claim(
        "02, 03",
        "The workloads have 200 and 500 jobs.",
        f"So many were drawn, but only {len(KINDS)} kinds were kept: "
        f"{listing(ran['heterogeneous'])} jobs ran in 02, and {listing(ran['h100'])} in 03.",
        _verdict(min(ran["heterogeneous"]) == 200 and min(ran["h100"]) == 500, "Fewer ran"),
    )
    h100, mixed = load_scenario("h100").workload, load_scenario("heterogeneous").workload
    yield Claim(
        "03",
        "The workload is the same as in 02.",
        f"It has {h100.jobs} jobs against {mixed.jobs}, {h100.mean_interarrival_s:.2f} s apart "
        f"against {mixed.mean_interarrival_s:.2f} s.",
        _verdict(h100 == mixed, "Same mix, but larger and faster"),
    )


def _policies(repeats: int) -> Iterator[Claim]:
    kwh = seed_means(published_runs("h100"), window="own")
    printed = published_means("h100")["energy_delta_pct"]
    b_is_lower = kwh.index[kwh["B"] < kwh["C"]]
    p_value = ttest_rel(kwh["B"], kwh["C"]).pvalue
    yield Claim(
        "03",
        "C is lowest on every seed, and beats B by 2.4 points.",
        f"The means differ by {printed['B'] - printed['C']:.1f} points, but in the report's own "
        f"table B is lower on seeds {listing(b_is_lower)}. "
        f"A paired t-test gives p = {p_value:.2f}.",
        _verdict(b_is_lower.empty and p_value < 0.05, "Not supported"),
    )
    runs = pd.concat(
        simulate(name, seeds=PUBLISHED_SEEDS, repeats=repeats, baselines="B,C")
        for name in ("heterogeneous", "h100")
    )
    pairs = runs.pivot(
        index=["scenario", "seed", "repeat"], columns="baseline", values="energy_kwh"
    )
    equal = (pairs["B"] == pairs["C"]).sum()
    yield Claim(
        "03",
        "C wins by dropping below the static 40% when demand is low.",
        "C's size is max(base, need), which cannot fall below its base of 40%. In 02 and 03, C "
        f"uses exactly B's energy in {equal} of our {len(pairs)} paired runs.",
        _verdict(equal < len(pairs) / 2, "The policy cannot do this"),
    )
    yield Claim(
        "03",
        "Freedom from hardware-family constraints helps the homogeneous cluster.",
        "Our model does not pin GPU jobs to a vendor.",
        "Not testable here",
    )


def _causes(repeats: int) -> Iterator[Claim]:
    h100 = Ablation("h100", PUBLISHED_SEEDS, repeats)
    means = h100.without().groupby("baseline").mean(numeric_only=True)
    gpu_pct = 100 * means["gpu_kwh"] / means["energy_kwh"]
    left_pct = paired_change(h100.without("idle_discount", "stale_load"), "B", window="own").value
    yield Claim(
        "03",
        "GPU caps cause the saving, and GPUs use over 95% of the energy.",
        f"Under B a cap binds in {100 * means['gpu_slowed_share']['B']:.2f}% of busy GPU time. "
        f"GPUs use {span(gpu_pct, 0)}% of the energy. Without idle_discount and stale_load, "
        f"B {energy_effect(left_pct)}.",
        _verdict(
            left_pct < paired_change(h100.without(), "B", window="own").value / 2, "Not supported"
        ),
    )
    cpu_only = Ablation("cpu-only", PUBLISHED_SEEDS, repeats)
    limited_s, unlimited_s = (
        seed_means(runs, "wall_s", window="own")["A"].mean()
        for runs in (cpu_only.without(), cpu_only.without("api_calls_per_s"))
    )
    left_pct = paired_change(cpu_only.without("phantom_load_per_pod"), "B", window="own").value
    kwh = seed_means(published_runs("cpu-only"), window="own")
    saved_pct = 100 * (1 - kwh.div(kwh["A"], axis=0))
    yield Claim(
        "01",
        "Eco nodes save energy at no cost in time, and B is the more predictable.",
        f"Baseline A takes {limited_s:,.0f} s with the API rate limit "
        f"and {unlimited_s:,.0f} s without. "
        f"Without phantom_load_per_pod, B {energy_effect(left_pct)}. In the report's own table B "
        f"saves {span(saved_pct['B'])}% by seed, and C {span(saved_pct['C'])}%.",
        _verdict(
            left_pct < paired_change(cpu_only.without(), "B", window="own").value / 2
            and saved_pct["B"].std() < saved_pct["C"].std(),
            "Not supported",
        ),
    )
