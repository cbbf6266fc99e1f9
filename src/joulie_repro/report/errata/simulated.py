"""Claims about why energy was saved, and about the policies.

A stated cause holds if at least half of the effect remains once the artefacts that could have made
it are off. Each run counts until its own last job, since the published figures do.
"""

from collections.abc import Callable
from functools import partial

import pandas as pd

from joulie_repro.report.claims import Claim, verdict
from joulie_repro.report.effects import paired_change, seed_means
from joulie_repro.report.published import published_means, published_runs
from joulie_repro.report.reruns import Reruns, with_error
from joulie_repro.report.wording import energy_effect, listing, number, span

GPU_REPORTS = ["heterogeneous", "h100"]
_NO_COST_PCT = 2  # about as much as the published wall times of one seed differ
_HALF = 0.5


def _saved_pct(runs: pd.DataFrame, baseline: str = "B") -> float:
    return -paired_change(runs, baseline, window="own").value


def _longer_pct(runs: pd.DataFrame) -> float:
    return paired_change(runs, "B", "wall_s", window="own").value


def _caps_save(experiment: str, artefacts: list[str], reruns: Reruns) -> Claim:
    published_pct = _saved_pct(published_runs(experiment))
    runs, left_pct = reruns.of(experiment), _saved_pct(reruns.of(experiment, *artefacts))
    slowed_pct = 100 * runs.loc[runs["baseline"] == "B", "gpu_slowed_share"].mean()
    has_gpus = experiment in GPU_REPORTS
    return Claim(
        [experiment],
        f"Capping the eco nodes' {'GPUs' if has_gpus else 'CPUs'} saves energy.",
        verdict(_saved_pct(runs) > _HALF * published_pct, left_pct > _HALF * published_pct),
        f"Without {listing(artefacts)}, B {energy_effect(-left_pct)}.",
        f"Under B, a GPU is slowed for {slowed_pct:.2f}% of its busy time." if has_gpus else "",
    )


def _over_provisioned(reruns: Reruns) -> Claim:
    limited, free = reruns.of("cpu-only"), reruns.of("cpu-only", "api_calls_per_s")
    held, held_if_free = (runs["core_utilisation"].mean() for runs in (limited, free))
    limited_s, free_s = (runs.query("baseline == 'A'")["wall_s"].mean() for runs in (limited, free))
    return Claim(
        ["cpu-only"],
        "The cluster has cores to spare, so the caps cost no time.",
        verdict(_longer_pct(limited) < _NO_COST_PCT, held < _HALF),
        f"Jobs hold {100 * held:.0f}% of the cores. A takes {limited_s:,.0f} s with the limit on "
        f"API calls, and {free_s:,.0f} s without.",
        f"B takes {number(_longer_pct(limited))}% longer than A. Without the limit, jobs hold "
        f"{100 * held_if_free:.0f}% of the cores, and B takes {number(_longer_pct(free))}% longer.",
    )


def _no_throughput_lost(reruns: Reruns) -> Claim:
    as_run, slowed = (
        [_longer_pct(reruns.of(name, *without)) for name in GPU_REPORTS]
        for without in ([], ["free_cpu_throttle"])
    )
    return Claim(
        GPU_REPORTS,
        "The caps cost no throughput.",
        verdict(max(as_run) < _NO_COST_PCT, max(slowed) < _NO_COST_PCT),
        f"Without free_cpu_throttle, B takes {number(slowed[0])}% and {number(slowed[1])}% longer "
        "than A.",
        f"With it, no job is slowed by a lower CPU frequency, and B takes {span(as_run)}% longer.",
    )


def _gpu_share(reruns: Reruns) -> Claim:
    means = reruns.of("h100").groupby("baseline")[["gpu_kwh", "energy_kwh"]].mean()
    gpu_pct = 100 * means["gpu_kwh"] / means["energy_kwh"]
    return Claim(
        ["h100"],
        "GPUs use over 95% of the energy.",
        verdict(gpu_pct.min() > 95),
        f"GPUs use {span(gpu_pct, 0)}% of the energy, depending on the baseline.",
    )


def _c_is_lowest(_: Reruns) -> Claim:
    from scipy.stats import ttest_rel  # slow to import

    kwh = seed_means(published_runs("h100"), window="own")
    printed = published_means("h100")["energy_delta_pct"]
    b_is_lower = kwh.index[kwh["B"] < kwh["C"]]
    p_value = ttest_rel(kwh["B"], kwh["C"]).pvalue
    return Claim(
        ["h100"],
        "C uses the least energy on every seed, and beats B by 2.4 points.",
        verdict(b_is_lower.empty and p_value < 0.05),
        f"In the report's own table, B is lower on seeds {listing(b_is_lower)}.",
        f"The means do differ by {printed['B'] - printed['C']:.1f} points, but a paired t-test "
        f"gives p = {p_value:.2f}.",
    )


def _c_shrinks(reruns: Reruns) -> Claim:
    runs = pd.concat(map(reruns.of, GPU_REPORTS))
    kwh = runs.pivot(index=["scenario", "seed", "repeat"], columns="baseline", values="energy_kwh")
    policy = reruns.scenario("h100").policy
    return Claim(
        ["h100"],
        "C wins by keeping fewer performance nodes than B's 40% when demand is low.",
        verdict(
            _saved_pct(reruns.of("h100"), "C") > _saved_pct(reruns.of("h100")),
            policy.queue_base_fraction < policy.static_fraction,
        ),
        f"C uses exactly B's energy in {(kwh['B'] == kwh['C']).sum()} of our {len(kwh)} paired "
        "runs of the two reports with GPUs.",
        "C keeps the larger of a base and what the jobs need, so it cannot fall below its base of "
        f"{policy.queue_base_fraction:.0%}.",
    )


def _b_is_predictable(_: Reruns) -> Claim:
    kwh = seed_means(published_runs("cpu-only"), window="own")
    saved_pct = 100 * (1 - kwh.div(kwh["A"], axis=0))
    return Claim(
        ["cpu-only"],
        "B is more predictable than C.",
        verdict(saved_pct["B"].std() < saved_pct["C"].std()),
        f"In the report's own table, B saves {span(saved_pct['B'])}% by seed, and C saves "
        f"{span(saved_pct['C'])}%.",
    )


def _family_freedom(reruns: Reruns) -> Claim:
    pinned_pct = _saved_pct(reruns.of("heterogeneous"))
    gain = _saved_pct(reruns.of("heterogeneous", "pinned_vendors")) - pinned_pct
    lead = _saved_pct(reruns.of("h100")) - pinned_pct
    return Claim(
        ["h100"],
        "This cluster saves more than heterogeneous because no job is tied to one kind of GPU.",
        verdict(lead > 0, gain > _HALF * lead),
        f"Untying the jobs of heterogeneous moves B's saving by {number(gain, signed=True)} "
        f"points, and h100 leads by {number(lead)}.",
        "The test is to switch pinned_vendors off.",
    )


def _guard(reruns: Reruns) -> Claim:
    """This verdict is read in Joulie's source. The simulation only says how much it matters."""
    reports = ["cpu-only", "h100"]
    worths = (reruns.worth(name, "unguarded", "own").loc["C"].to_numpy() for name in reports)
    cpu_only, h100 = (with_error(*worth) for worth in worths)
    is_guarded = not any(reruns.scenario(name).artefacts.unguarded for name in reports)
    return Claim(
        reports,
        "The downgrade guard delays a node's cap until its performance jobs have ended.",
        verdict(is_guarded),
        "The guard is on." if is_guarded else "In Joulie's source, the node is capped at once.",
        f"That adds {cpu_only} points to C's saving in cpu-only, and {h100} in h100. "
        "A figure after ± is a standard error over the repeats.",
    )


CAUSES: list[Callable[[Reruns], Claim]] = [
    partial(_caps_save, "cpu-only", ["phantom_load_per_pod"]),
    *(partial(_caps_save, name, ["idle_discount", "stale_load"]) for name in GPU_REPORTS),
    _over_provisioned,
    _no_throughput_lost,
    _gpu_share,
]
POLICIES = (_c_is_lowest, _c_shrinks, _b_is_predictable, _family_freedom, _guard)
