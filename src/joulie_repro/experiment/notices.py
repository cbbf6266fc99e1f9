"""Settings that are clamped or change nothing. Either is probably a mistake, so we say so."""

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from joulie_repro.experiment.as_run import clamped_clock
from joulie_repro.experiment.plan import Plan, make_case
from joulie_repro.experiment.pools import gpu_types
from joulie_repro.scenario import Scenario

if TYPE_CHECKING:
    from joulie_repro.experiment.own_jobs import OwnJobs


def notices(
    plan: Plan, keys: Collection[str], own_jobs: "OwnJobs | None", is_own_scenario: bool
) -> list[str]:
    """A line for each such setting among `keys`, and for each clamp in a user's own scenario."""
    scenarios = [variant.scenario for variant in plan.variants]
    lines = []
    for key in keys:
        reasons = [_why_idle(key, scenario, plan, own_jobs) for scenario in scenarios]
        if all(reasons):
            lines.append(f"{key} has no effect {reasons[0]}")
    for scenario in scenarios:
        for key, line in _clamps(scenario, plan):
            is_users = key in keys or (is_own_scenario and _is_set(scenario, key))
            if is_users and not _why_idle(key, scenario, plan, own_jobs):
                lines.append(line)
    return list(dict.fromkeys([*lines, *_unmatched_names(scenarios[0], own_jobs)]))


def _why_idle(key: str, scenario: Scenario, plan: Plan, jobs: "OwnJobs | None") -> str | None:
    policies = {baseline.policy.name for baseline in plan.baselines}
    has_own_policy = not all(baseline.is_built_in for baseline in plan.baselines)
    is_as_run = scenario.model == "as-run"

    def lacks(*baselines: str) -> bool:
        return not has_own_policy and not policies & set(baselines)

    table, _, rest = key.partition(".")
    hardware = rest.rpartition(".")[0]
    in_use = {group.cpu if table == "cpus" else group.gpu for group in scenario.nodes}
    is_stated = table == "assume" and jobs is not None and not jobs.needs(rest)
    reasons = [
        ("assume.*", jobs is None, "without a job file"),
        ("workload.*", jobs is not None, "with a job file"),
        ("assume.*", is_stated, "when no job lacks that figure"),
        ("*as_run*", not is_as_run, "unless the model is as-run"),
        ("sleep.*", not any(baseline.sleeps for baseline in plan.baselines), "without baseline D"),
        ("policy.*_eco_cap", lacks("B", "C", "E"), "without baseline B, C or E"),
        ("policy.static_fraction", lacks("B"), "without baseline B"),
        ("policy.queue_*", lacks("C"), "without baseline C"),
        ("*.gpu_eco_cap", not scenario.gpu_count, "on a cluster without GPUs"),
        ("*.gpu_util", not scenario.gpu_count, "on a cluster without GPUs"),
        ("backfill_depth", scenario.queue != "backfill", 'unless queue is "backfill"'),
        ("[cg]pus.*.*", hardware not in in_use, f"since no node has {hardware}"),
        ("cpus.*.*", is_as_run, "under as-run, which gives every CPU the same curve"),
        ("gpus.*.gamma", scenario.model == "measured" and not plan.own_model, "under measured"),
        ("nodes.*.memory_gib", is_as_run, "under as-run, which ignores memory"),
    ]
    return next((why for keys, is_so, why in reasons if is_so and fnmatchcase(key, keys)), None)


def _clamps(scenario: Scenario, plan: Plan) -> Iterator[tuple[str, str]]:
    """Each key whose value cannot be applied as it stands, with what is applied instead."""
    policy = scenario.policy
    for name in dict.fromkeys(group.gpu for group in scenario.nodes if group.gpu):
        gpu = scenario.gpus[name]
        if (asked_w := policy.gpu_eco_cap * gpu.peak_w) < gpu.lowest_cap_w - 1e-6:
            yield (
                "policy.gpu_eco_cap",
                f"policy.gpu_eco_cap = {policy.gpu_eco_cap:g} asks {name} for {asked_w:g} W, so it "
                f"runs at its lowest cap, {gpu.lowest_cap_w:g} W; if the card accepts less, set "
                f"gpus.{name}.min_cap_w",
            )
    if scenario.model == "as-run" and (clock := clamped_clock(scenario)) != policy.cpu_eco_cap:
        key = "policy.cpu_eco_cap"
        yield key, f"{key} is raised to {clock}, the lowest clock of the as-run model"
    for baseline in plan.baselines:
        if baseline.policy.name == "B":
            count, _ = make_case(scenario, baseline).performance_nodes
            if count > policy.static_fraction * scenario.node_count + 0.5:
                yield (
                    "policy.static_fraction",
                    f"policy.static_fraction = {policy.static_fraction:g} is raised to {count} of "
                    f"{scenario.node_count} nodes, since each hardware family keeps a performance "
                    "node; baseline E caps every node",
                )


def _is_set(scenario: Scenario, key: str) -> bool:
    return key.removeprefix("policy.") in scenario.policy.model_fields_set


def _unmatched_names(scenario: Scenario, jobs: "OwnJobs | None") -> Iterator[str]:
    def names(column: str) -> set[str]:
        return set(jobs.sample[column].dropna()) if jobs and column in jobs.sample else set()

    for name in sorted(scenario.accounts.limits.keys() - names("account")):
        yield f"no job has the account {name!r}, which has a limit"
    known = gpu_types(scenario.nodes)
    for name in sorted(names("gpu_type") - known) if len(known) > 1 else []:
        yield f"no node group has gpu_type = {name!r}, so jobs that ask for it may take any GPU"
    if jobs is not None and not names("partition") and any(g.partitions for g in scenario.nodes):
        yield "the node groups name partitions, but no job has one, so any job may take any node"
