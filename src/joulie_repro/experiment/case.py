"""A scenario under one baseline, in the engine's terms."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from joulie_repro.errors import InputError
from joulie_repro.hardware import Gpu, NodeGroup
from joulie_repro.scenario import Scenario, Sharing
from joulie_repro.sim.as_run.artefacts import Artefacts, AsRun
from joulie_repro.sim.as_run.control_loop import ControlLoop, fewest_cores_first
from joulie_repro.sim.batch import UNLIMITED, Nodes, Policies
from joulie_repro.sim.clock import run_exact_clock
from joulie_repro.sim.engine import Engine, RuleMaker
from joulie_repro.sim.meter import Meter
from joulie_repro.sim.power import Documented, PowerLimit
from joulie_repro.sim.queue import BackfillQueue, Queue
from joulie_repro.sim.rules.accounts import AccountLimits
from joulie_repro.sim.rules.interference import Interference
from joulie_repro.sim.rules.partition import Partition
from joulie_repro.sim.rules.sleep import PackAndSleep

BASELINES = {
    "A": "no controller",
    "B": "static partition",
    "C": "queue-aware partition",
    "D": "pack and sleep",
}
_POWER_MODELS = {"documented": Documented, "power-limit": PowerLimit}
_NO_GPU = Gpu(idle_w=0, peak_w=1)  # a node has none of these, but the laws need a valid curve
# Runs that differ only in these keys can share a batch, because the engine has them for each run.
_PER_RUN_KEYS = {"name", "timeout_s", "policy", "workload", "assume", "cpus", "gpus", "site"}


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    baseline: str

    @property
    def is_managed(self) -> bool:
        """Whether Joulie's controller runs, so that the scenario's `policy` matters."""
        return self.baseline in ("B", "C")

    @cached_property
    def shape(self) -> str:
        """Equal for cases that one engine can run together."""
        shared = self.scenario.model_dump_json(exclude=_PER_RUN_KEYS)
        return f"{shared} {self.scenario.workload.jobs} {self.baseline == 'D'}"

    @cached_property
    def nodes(self) -> Nodes:
        groups = self.scenario.nodes
        described = [_describe_group(self.scenario, group) for group in groups]
        columns = {name: np.array([row[name] for row in described]).T for name in described[0]}
        return Nodes(**columns)[np.arange(len(groups)).repeat([group.count for group in groups])]

    @cached_property
    def policy(self) -> Policies:
        policy = self.scenario.policy
        fewest, most = np.array([self.performance_nodes]).T
        return Policies(
            managed=np.array([self.is_managed]),
            fewest=fewest,
            most=most,
            jobs_per_node=np.array([policy.queue_jobs_per_node]),
            interval_s=np.array([policy.queue_interval_s]),
        )

    @property
    def performance_nodes(self) -> tuple[int, int]:
        """The fewest and the most performance nodes that the baseline can choose."""
        policy, count = self.scenario.policy, self.scenario.node_count
        fewest = most = count
        if self.baseline == "B":
            fewest = most = _round_half_up(count * policy.static_fraction)
        if self.baseline == "C":
            base = _round_half_up(count * policy.queue_base_fraction)
            most = policy.queue_max_nodes
            fewest = min(max(base, policy.queue_min_nodes), most)
        families = len(self.scenario.families)
        return min(max(fewest, families), count), min(max(most, families), count)

    def engine(self) -> Engine:
        scenario, artefacts = self.scenario, self.scenario.artefacts
        meter = Meter(scenario.time_scale, artefacts.tail_s, scenario.sleep.asleep_w)
        if scenario.model != "as-run":
            backfill = partial(BackfillQueue, depth=scenario.backfill_depth)
            queue = backfill if scenario.queue == "backfill" else Queue
            return Engine(_POWER_MODELS[scenario.model], self._rules(), meter, queue=queue)

        in_power = Artefacts(**{key: getattr(artefacts, key) for key in Artefacts.__match_args__})
        loop = artefacts.tick_s and ControlLoop(artefacts.tick_s, artefacts.api_calls_per_s)
        return Engine(
            model=partial(AsRun, artefacts=in_power),
            rules=self._rules(),
            meter=meter,
            clock=loop or run_exact_clock,
            queue=partial(Queue, order=fewest_cores_first),
        )

    def check(self) -> None:
        """Refuse what the model cannot run."""
        scenario = self.scenario
        beyond_the_harness = {
            "baseline D": self.baseline == "D",
            'queue = "backfill"': scenario.queue == "backfill",
            "[sharing]": scenario.sharing != Sharing(),
            "[accounts]": bool(scenario.accounts.limits),
            "node speeds": any(group.speed != 1 for group in scenario.nodes),
        }
        for feature, is_used in beyond_the_harness.items():
            if is_used and scenario.model == "as-run":
                raise InputError(
                    f"the as-run model replays Joulie's harness, which had no {feature}; "
                    "use the model power-limit (--model power-limit)"
                )

    def _rules(self) -> list[RuleMaker]:
        scenario, sleep = self.scenario, self.scenario.sleep
        rules: list[RuleMaker] = [Partition]
        if self.baseline == "D":
            after_idle_s = sleep.after_idle_s / scenario.time_scale
            wake_s = sleep.wake_s / scenario.time_scale
            rules = [
                partial(
                    PackAndSleep, after_idle_s=after_idle_s, wake_s=wake_s, spares=sleep.spare_nodes
                )
            ]
        if scenario.sharing.interference:
            rules.append(partial(Interference, loss=scenario.sharing.interference))
        if scenario.accounts.limits:
            rules.append(partial(AccountLimits, limits=np.array(scenario.accounts.by_position)))
        return rules


def _round_half_up(value: float) -> int:
    return math.floor(round(value, 9) + 0.5)


def _describe_group(scenario: Scenario, group: NodeGroup) -> dict[str, Any]:
    """The fields of `Nodes` for one node of this group."""
    cpu = scenario.cpus[group.cpu]
    gpu = scenario.gpus[group.gpu] if group.gpu else _NO_GPU
    gpu_idle_w, gamma = gpu.as_run_curve if scenario.model == "as-run" else (gpu.idle_w, gpu.gamma)
    return {
        "capacity": np.array(_capacity(scenario, group), dtype=np.int32),
        "family": scenario.families.index(group.family),
        "speed": float(group.speed),
        "limit_per_core": group.core_ppu if scenario.accounts.unit == "ppu" else 1.0,
        "cpu_idle_w": cpu.idle_w,
        "cpu_peak_w": cpu.peak_w,
        "alpha": cpu.alpha,
        "beta": cpu.beta,
        "gpu_idle_w": gpu_idle_w,
        "gpu_peak_w": gpu.peak_w,
        "gamma": gamma,
        "epsilon": gpu.as_run_epsilon,
        "mu": gpu.as_run_mu,
        "gpus_powered": group.gpu not in scenario.artefacts.unpowered_gpus,
        "eco_frequency": scenario.policy.cpu_eco_cap,
        "eco_gpu_cap_w": gpu.cap_w(scenario.policy.gpu_eco_cap),
    }


def _capacity(scenario: Scenario, group: NodeGroup) -> list[int]:
    """A node's resources, in the order of `sim.batch.RESOURCES`."""
    sharing = scenario.sharing
    whole_node = sharing.allocation == "whole-node"
    # Joulie's harness ignored memory.
    memory_gib = None if scenario.model == "as-run" else group.memory_gib
    kept_cores = group.cores if whole_node else sharing.cores_kept_per_gpu * group.gpus
    cpu_job_cores = max(0, round(100 * (group.cores - kept_cores)))
    return [
        100 * group.cores,
        group.gpus,
        math.ceil(1024 * memory_gib) if memory_gib else UNLIMITED,
        math.ceil(1000 * group.network_gbps) if group.network_gbps else UNLIMITED,
        1 if whole_node else scenario.max_jobs_per_node or UNLIMITED,
        cpu_job_cores if group.gpus and kept_cores else UNLIMITED,
    ]
