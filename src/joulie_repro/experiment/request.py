"""From the arguments of `simulate` to a plan. With generated jobs, this needs no pandas."""

from collections.abc import Iterable

from joulie_repro.errors import InputError
from joulie_repro.experiment.baselines import Policies, parse_baselines
from joulie_repro.experiment.job_tables import GeneratedJobs, JobSource
from joulie_repro.experiment.own_model import checked
from joulie_repro.experiment.plan import Plan, Sweep, Variant, sweep_variants
from joulie_repro.scenario import DEFAULT_MODEL, Scenario
from joulie_repro.settings import (
    ScenarioSource,
    Seeds,
    Settings,
    load_scenario,
    parse_seeds,
    parse_settings,
)
from joulie_repro.sim.models import PowerModel


def make_plan(
    source: ScenarioSource,
    *,
    model: str | PowerModel | None,
    seeds: Seeds,
    repeats: int,
    baselines: str | Iterable[str],
    settings: Settings,
    policies: Policies | None = None,
    sweep: Sweep | None = None,
    own_jobs: JobSource | None = None,
    in_detail: bool = False,
) -> Plan:
    own_model = None if model is None or isinstance(model, str) else checked(model)
    model_name = DEFAULT_MODEL if isinstance(model, PowerModel) else model
    scenario = scenario_for(source, model_name, settings, replays_a_file=own_jobs is not None)
    variants = sweep_variants(scenario, sweep)
    if own_model and "model" in variants[0].swept:
        raise InputError(
            "give either your own model or a sweep of models; join two results for both"
        )
    if own_jobs is not None:
        variants = [Variant(variant.swept, _for_own_jobs(variant.scenario)) for variant in variants]
    return Plan(
        variants,
        parse_baselines(baselines, policies),
        parse_seeds(seeds),
        repeats,
        own_jobs or GeneratedJobs(),
        own_model,
        in_detail,
    )


def scenario_for(
    source: ScenarioSource, model: str | None, settings: Settings, replays_a_file: bool = False
) -> Scenario:
    """The scenario that `simulate` runs for these arguments.

    A job file is a real cluster's, so the reports' time scale and their two models give way.
    """
    changes = parse_settings(settings) | ({"model": model} if model else {})
    scenario = load_scenario(source, changes)
    if not replays_a_file:
        return scenario
    real_model = "power-limit" if scenario.model == "power-limit" else DEFAULT_MODEL
    return load_scenario(scenario, {"model": real_model, "time_scale": 1} | changes)


def _for_own_jobs(scenario: Scenario) -> Scenario:
    """Real logs have wide jobs, which would starve without backfilling's reservation."""
    queue = scenario.queue or ("skip" if scenario.model == "as-run" else "backfill")
    return scenario.model_copy(update={"queue": queue, "assume": scenario.assumptions})
