"""A scenario under one baseline, in the engine's terms."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.experiment.baselines import Baseline
from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.experiment.pools import Criterion, slurm_criteria
from joulie_repro.hardware import Gpu, NodeGroup
from joulie_repro.scenario import Scenario
from joulie_repro.sim import ragged
from joulie_repro.sim.backfill import BackfillQueue
from joulie_repro.sim.batch import Jobs, Nodes, Runs
from joulie_repro.sim.controller import ALWAYS_ASK, ask
from joulie_repro.sim.curves import CpuCurve, GpuCurve
from joulie_repro.sim.engine import Engine
from joulie_repro.sim.models import MODELS, PowerModel
from joulie_repro.sim.observer import state_of_empty_cluster
from joulie_repro.sim.policies import PolicySettings
from joulie_repro.sim.power import ModelPhysics
from joulie_repro.sim.queue import SkipQueue
from joulie_repro.sim.resources import UNITS_PER_CORE, UNITS_PER_GPU, UNLIMITED, Resources

NO_GPU = Gpu(idle_w=0, peak_w=1)  # a node has none of these, but the laws need a valid curve
# Runs that differ only in these keys can share a batch, because the engine has them for each run.
_PER_RUN_KEYS = {"policy", "sleep", "workload", "assume", "cpus", "gpus"}
_LABEL_KEYS = {"name", "timeout_s", "site"}  # the engine never sees these


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    baseline: Baseline
    own_model: PowerModel | None = None

    @cached_property
    def shape(self) -> str:
        """Equal for the cases that can share a batch. Each run brings its own baseline."""
        shared = self.scenario.model_dump_json(exclude=_PER_RUN_KEYS | _LABEL_KEYS)
        return f"{shared} {self.scenario.workload.jobs} {self.products}"

    @property
    def products(self) -> list[str]:
        return [self.gpu_of(group).product for group in self.scenario.nodes]

    def engine(self) -> Engine:
        scenario = self.scenario
        backfill = partial(BackfillQueue, depth=scenario.backfill_depth)
        return Engine(
            physics=partial(ModelPhysics, model=self.own_model or MODELS[scenario.model]),
            queue=backfill if scenario.queue == "backfill" else SkipQueue,
        )

    @cached_property
    def nodes(self) -> Nodes:
        scenario, groups = self.scenario, self.scenario.nodes
        group = ragged.groups(np.array([group.count for group in groups]))
        family = np.array([scenario.families.index(group.family) for group in groups])[group]
        counts_ppu = scenario.accounts.unit == "ppu"
        return Nodes(
            capacity=np.array([self.capacity(g) for g in groups], dtype=np.int32).T[:, group],
            group=group,
            family=family,
            rank=performance_rank(family, order=np.arange(group.size)),
            speed=np.array([g.speed for g in groups], dtype=float)[group],
            cost_per_core=np.array([g.core_ppu if counts_ppu else 1 for g in groups], float)[group],
            cpu=CpuCurve.of([scenario.cpus[g.cpu] for g in groups])[group],
            gpu=GpuCurve.of([self.gpu_of(g) for g in groups])[group],
        )

    @cached_property
    def run(self) -> Runs:
        """The baseline, as the row of one run. The batch says which policy is number 0."""
        sleep, real = self.scenario.sleep, self.scenario.time_scale
        return Runs(
            policy=np.zeros(1, dtype=int),
            settings=self._settings,
            steady_up_to=np.array([self._steady_up_to()]),
            sleeps=np.array([self.baseline.sleeps]),
            after_idle_s=np.array([sleep.after_idle_real_s / real]),
            wake_s=np.array([sleep.wake_real_s / real]),
            spare_nodes=np.array([sleep.spare_nodes]),
            asleep_w=np.array([sleep.asleep_w], dtype=float),
        )

    @cached_property
    def first_partition(self) -> Bools:
        """The nodes that are not eco as the run begins. B and C never have fewer."""
        return self._partition(running_performance=0)

    @property
    def performance_nodes(self) -> tuple[int, int]:
        """The fewest and the most performance nodes that a built-in baseline can choose."""
        return int(self.first_partition.sum()), int(self._partition(UNLIMITED).sum())

    def gpu_of(self, group: NodeGroup) -> Gpu:
        return self.scenario.gpus[group.gpu] if group.gpu else NO_GPU

    def capacity(self, group: NodeGroup) -> Resources:
        scenario, sharing = self.scenario, self.scenario.sharing
        whole_node = sharing.allocation == "whole-node"
        kept_cores = group.cores if whole_node else sharing.cores_kept_per_gpu * group.gpus
        cpu_job_cores = max(0, round(UNITS_PER_CORE * (group.cores - kept_cores)))
        return Resources(
            cores=UNITS_PER_CORE * group.cores,
            gpus=UNITS_PER_GPU * group.gpus,
            memory_mib=math.ceil(1024 * group.memory_gib) if group.memory_gib else UNLIMITED,
            network_mbps=math.ceil(1000 * group.network_gbps) if group.network_gbps else UNLIMITED,
            slots=1 if whole_node else scenario.max_jobs_per_node or UNLIMITED,
            cpu_job_cores=cpu_job_cores if group.gpus and kept_cores else UNLIMITED,
        )

    # The as-run model overrides the methods below, besides some above.

    def check(self) -> None:
        """Refuse settings that the model cannot run."""

    def criteria(self) -> list[Criterion]:
        """What decides on which node groups a job may run."""
        return slurm_criteria(self.scenario.nodes)

    def finish_jobs(self, tables: JobTables, jobs: Jobs, least_span_s: float) -> Jobs:
        """Add what only this model needs to know of the jobs, and refuse what it cannot run."""
        return jobs

    @property
    def lets_jobs_span_nodes(self) -> bool:
        return True

    @cached_property
    def _settings(self) -> PolicySettings:
        return PolicySettings.of([self.scenario.policy])

    def _partition(self, running_performance: int) -> Bools:
        names = [group.name for group in self.scenario.nodes]
        state = state_of_empty_cluster(self.nodes, names, self._settings, self.scenario.time_scale)
        if running_performance:
            state = replace(state, running_performance=np.array([running_performance]))
        _, _, eco = ask(self.baseline.policy, state)
        return np.asarray(~eco[0])

    def _steady_up_to(self) -> float:
        if not self.baseline.is_built_in:
            return ALWAYS_ASK
        fewest, most = self.performance_nodes
        jobs_per_node = self.scenario.policy.queue_jobs_per_node
        return math.inf if fewest == most else float(math.floor(fewest * jobs_per_node))


def performance_rank(family: Ints, order: Ints) -> Ints:
    """Each node's rank: first comes the first node of each family in `order`, and then the rest."""
    is_later = np.ones(order.size, dtype=bool)
    is_later[np.unique(family[order], return_index=True)[1]] = False
    by_rank = order[is_later.argsort(kind="stable")]
    return ragged.inverse(by_rank)
