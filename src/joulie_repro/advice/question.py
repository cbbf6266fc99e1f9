"""The cluster and the jobs that a what-if is about, and how to replay options on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import pandas as pd

from joulie_repro.advice import one_job
from joulie_repro.advice.calibration import Calibration, fit_meter
from joulie_repro.advice.meter import MeterSource, in_name_order
from joulie_repro.advice.options import Option
from joulie_repro.arrays import Columns
from joulie_repro.errors import InputError
from joulie_repro.experiment.api import job_table
from joulie_repro.experiment.recorded_energy import with_recorded_draw
from joulie_repro.experiment.request import scenario_for
from joulie_repro.scenario import Scenario
from joulie_repro.settings import ScenarioSource, Settings, load_scenario, parse_settings
from joulie_repro.sim.policies import Caps, State
from joulie_repro.workload.assume import complete
from joulie_repro.workload.logs import JobLog, LogSource, read_jobs

TODAY = "A"
_NEVER_S = 1e9  # an option's caps stay as they are, so its policy is asked only at the start


@dataclass(frozen=True)
class Question:
    cluster: Scenario
    log: JobLog
    seed: int  # of the replay that is kept in detail
    is_generated: bool  # then each seed draws its own jobs, and `log` has those of `seed`
    calibration: Calibration | None
    given_keys: list[str]  # the scenario keys that the user changed

    @classmethod
    def read(
        cls,
        scenario: ScenarioSource,
        jobs: LogSource | None,
        meter: MeterSource | None,
        settings: Settings,
        seed: int,
    ) -> Self:
        given = load_scenario(scenario, settings)
        if parse_settings(settings).get("model") not in (None, "measured", "power-limit"):
            raise InputError("a what-if runs under measured or power-limit; give one of those")
        cluster = scenario_for(given, None, None, replays_a_file=True)
        if jobs is None or "time_scale" in parse_settings(settings):
            cluster = load_scenario(cluster, {"time_scale": given.time_scale})
        if "performance_ratio" not in cluster.assume.model_fields_set:
            cluster = load_scenario(cluster, {"assume.performance_ratio": 0})
        log = read_jobs(job_table(cluster, seed=seed) if jobs is None else jobs)
        calibration = None if meter is None else fit_meter(cluster, log, meter)
        cluster = in_name_order(calibration.scenario if calibration else cluster)
        return cls(cluster, log, seed, jobs is None, calibration, list(parse_settings(settings)))

    @cached_property
    def known(self) -> pd.DataFrame:
        """The log's jobs, with a blank wherever a figure has to be assumed."""
        table = with_recorded_draw(self.log.table, self.cluster)
        if "performance_assumed" in table and "performance" in table:
            was_drawn = table["performance_assumed"].fillna(False)
            table = table.assign(performance=table["performance"].astype("boolean").mask(was_drawn))
        # A performance job that is too wide for a partition is then counted, and not refused.
        return table.assign(performance_assumed=True)

    @cached_property
    def jobs(self) -> pd.DataFrame:
        """The same with the blanks filled in."""
        return complete(self.known, self.cluster.assumptions, self.seed)

    @cached_property
    def columns(self) -> Columns:
        """The jobs as `one_job` takes them, and whether each one's draw is assumed."""
        blank = self.known.reindex(columns=["cpu_util", "gpu_util"]).isna().to_numpy().T
        return one_job.columns_of(self.jobs) | {"cpu_assumed": blank[0], "gpu_assumed": blank[1]}

    def arguments(self, options: Iterable[Option], with_today: bool = True) -> dict[str, Any]:
        """What `simulate` needs to run these options, but for the seeds."""
        # Runs that sleep take twice as long. They go first, and so to a worker of their own.
        options = sorted(options, key=lambda option: not option.sleep)
        policies = {
            option.name.removesuffix("+D"): partial(_always, option.caps(self.cluster))
            for option in options
        }
        # `simulate` says so if an assumption that it is given has no effect.
        assumed = {f"assume.{key}": value for key, value in self.cluster.assume}
        given = {key: assumed[key] for key in self.given_keys if key in assumed}
        return {
            "scenario": load_scenario(self.cluster, {"policy.queue_interval_s": _NEVER_S}),
            "jobs": None if self.is_generated else self.known,
            "baselines": [option.name for option in options] + [TODAY] * with_today,
            "policies": policies,
            "settings": {"time_scale": self.cluster.time_scale} | given,
        }


def _always(caps: Caps, state: State) -> Caps:
    return caps
