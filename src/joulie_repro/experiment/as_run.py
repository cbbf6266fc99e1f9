"""A case under the as-run model, with the artefacts that act before a run starts."""

from dataclasses import fields, replace
from functools import cached_property, partial

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.errors import InputError
from joulie_repro.experiment.case import Case, performance_rank
from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.experiment.pools import Criterion
from joulie_repro.hardware import NodeGroup
from joulie_repro.limits import MAX_PASSES
from joulie_repro.scenario import Scenario, Sharing
from joulie_repro.sim import ragged
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.control_loop import ControlLoop
from joulie_repro.sim.as_run.harness import AsRunController, fewest_cores_first
from joulie_repro.sim.as_run.inputs import Artefacts, AsRunJobs, AsRunNodes
from joulie_repro.sim.as_run.physics import AsRunPhysics
from joulie_repro.sim.batch import Jobs, Nodes
from joulie_repro.sim.clock import run_exact_clock
from joulie_repro.sim.engine import Engine
from joulie_repro.sim.resources import UNLIMITED, Resources

_OTHER_MODEL = "use the model measured (--model measured)"


class AsRunCase(Case):
    def engine(self) -> Engine:
        keys = self.scenario.as_run
        artefacts = Artefacts(**{key.name: getattr(keys, key.name) for key in fields(Artefacts)})
        loop = ControlLoop(keys.tick_s, keys.api_calls_per_s) if keys.tick_s else None
        return Engine(
            physics=partial(AsRunPhysics, artefacts=artefacts),
            queue=fewest_cores_first,
            controller=partial(AsRunController, artefacts=artefacts),
            clock=loop or run_exact_clock,
            tail_s=keys.tail_s,
        )

    @cached_property
    def nodes(self) -> Nodes:
        """Every node has the same CPU curve, and the GPUs have other figures than are printed."""
        nodes, groups = super().nodes, self.scenario.nodes
        if self.scenario.as_run.unknown_cpus:
            nodes = self._without_cpu_models(nodes)
        gpus = [self.gpu_of(group) for group in groups]
        idle_w, gamma = np.array([gpu.as_run_curve for gpu in gpus], dtype=float)[nodes.group].T
        cpu = replace(nodes.cpu, idle_w=np.full(idle_w.size, laws.CPU_IDLE_W))
        nodes = replace(nodes, cpu=cpu, gpu=replace(nodes.gpu, idle_w=idle_w, gamma=gamma))
        powered = [group.gpu not in self.scenario.as_run.unpowered_gpus for group in groups]
        return AsRunNodes(
            **vars(nodes),
            epsilon=np.array([gpu.as_run_epsilon for gpu in gpus], dtype=float)[nodes.group],
            mu=np.array([gpu.as_run_mu for gpu in gpus], dtype=float)[nodes.group],
            gpus_powered=np.array(powered)[nodes.group],
        )

    def capacity(self, group: NodeGroup) -> Resources:
        """Joulie's harness ignored memory."""
        return super().capacity(group)._replace(memory_mib=UNLIMITED)

    def check(self) -> None:
        scenario = self.scenario
        beyond_the_harness = {
            "baseline D": self.baseline.sleeps,
            'queue = "backfill"': scenario.queue == "backfill",
            "[sharing]": scenario.sharing != Sharing(),
            "[accounts]": bool(scenario.accounts.limits),
            "node speeds": any(group.speed != 1 for group in scenario.nodes),
        }
        for feature, is_used in beyond_the_harness.items():
            if is_used:
                raise InputError(
                    f"the as-run model replays Joulie's harness, which had no {feature}; "
                    + _OTHER_MODEL
                )

    def criteria(self) -> list[Criterion]:
        pinning = Criterion(self._pinned_vendors, lambda group, name: self._vendor(group) == name)
        return super().criteria() + ([pinning] if self.scenario.as_run.pinned_vendors else [])

    def finish_jobs(self, tables: JobTables, jobs: Jobs, least_span_s: float) -> Jobs:
        keys = self.scenario.as_run
        if (wide := ragged.positions(jobs.width > 1)).size:
            tables.refuse(wide, f"spans nodes, which the as-run model cannot do; {_OTHER_MODEL}")
        is_limited = keys.tick_s and keys.api_calls_per_s
        if is_limited and least_span_s > MAX_PASSES * (keys.tick_s or 0):
            raise InputError(
                f"the rate-limited loop would pass the limit of {MAX_PASSES:,} passes; "
                "raise as_run.tick_s, or set as_run.api_calls_per_s=none"
            )
        return AsRunJobs(
            **vars(jobs),
            memory_intensity=tables.columns["memory_intensity"],
            io_intensity=tables.columns["io_intensity"],
            feed_intensity=tables.columns["feed_intensity"],
        )

    @property
    def lets_jobs_span_nodes(self) -> bool:
        return False

    def _without_cpu_models(self, nodes: Nodes) -> Nodes:
        """All nodes without GPUs are one family, and GPU watts and then names decide the rank."""
        groups = self.scenario.nodes
        has_gpus = np.array([group.gpus > 0 for group in groups])[nodes.group]
        gpu_w = np.array([group.gpus * self.gpu_of(group).peak_w for group in groups])[nodes.group]
        name = np.array([group.name for group in groups])[nodes.group]
        family: Ints = np.where(has_gpus, nodes.family, -1)
        order = np.lexsort((name, -gpu_w))
        return replace(nodes, family=family, rank=performance_rank(family, order))

    def _pinned_vendors(self, tables: JobTables) -> list[str]:
        """GPU jobs take a vendor in turn from the GPU nodes: each product's first, then others."""
        groups = sorted((g for g in self.scenario.nodes if g.gpu), key=lambda group: group.name)
        first_of = {self._product(group): group for group in reversed(groups)}
        firsts = [first_of[product] for product in sorted(first_of)]
        others = [group for group in groups for _ in range(group.count - (group in firsts))]
        turns = [self._vendor(group) for group in firsts + others] or [""]
        with_gpus = ragged.positions(tables.columns["gpus"] > 0)
        turn = ragged.rank(tables.table_of_row[with_gpus]) % len(turns)
        vendors = np.full(tables.table_of_row.size, "", dtype=object)
        vendors[with_gpus] = np.array(turns, dtype=object)[turn]
        return list(vendors)

    def _product(self, group: NodeGroup) -> str:
        return self.gpu_of(group).product or group.gpu or ""

    def _vendor(self, group: NodeGroup) -> str:
        return self._product(group).partition(" ")[0]


def clamped_clock(scenario: Scenario) -> float:
    """The clock at which a capped node runs."""
    return max(laws.LOWEST_FREQUENCY, scenario.policy.cpu_eco_cap)
