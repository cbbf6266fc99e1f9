"""What the reader chose. The page's address and its form both give it as text under these keys."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from joulie_repro.errors import InputError, suggest
from joulie_repro.experiment.plan import Plan
from joulie_repro.experiment.request import make_plan
from joulie_repro.scenario import AsRun
from joulie_repro.settings import BUILT_IN, load_scenario, parse_seeds, parse_values

MOST_SEEDS = 1000
FIRST_SCENARIO = "h100"
REFERENCE = "A"
CAPS = ("cpu_eco_cap", "gpu_eco_cap")


def defaults(name: str) -> dict[str, str]:
    """Every choice, as it stands for a built-in scenario until the reader changes it."""
    if name not in BUILT_IN:
        raise InputError(f"unknown scenario {name!r}; {suggest(name, BUILT_IN)}")
    scenario = load_scenario(name)
    caps = {key: f"{getattr(scenario.policy, key):g}" for key in CAPS}
    usual = {"scenario": name, "seeds": "1-3", "model": scenario.model, "baselines": "A,B,C"}
    return usual | caps | {"off": ""}


@dataclass(frozen=True)
class Choices:
    scenario: str
    seeds: str
    baselines: list[str]
    settings: dict[str, object]  # the scenario's dotted keys that differ from its own

    @classmethod
    def read(cls, given: Mapping[str, str]) -> Self:
        usual = defaults(given.get("scenario", FIRST_SCENARIO))
        for key in given:
            if key not in usual:
                raise InputError(f"unknown setting {key!r}; {suggest(key, usual)}")
        chosen = usual | dict(given)

        settings: dict[str, object] = {}
        if chosen["model"] != usual["model"]:
            settings["model"] = chosen["model"]
        for key in CAPS:
            if chosen[key] != usual[key]:
                values = parse_values(chosen[key])
                settings[f"policy.{key}"] = values[0] if len(values) == 1 else chosen[key]
        for key in filter(None, map(str.strip, chosen["off"].split(","))):
            if key not in AsRun.model_fields:
                raise InputError(f"unknown artefact {key!r}; {suggest(key, AsRun.model_fields)}")
            settings[f"as_run.{key}"] = None
        baselines = [REFERENCE, *chosen["baselines"].split(",")]
        return cls(chosen["scenario"], chosen["seeds"], baselines, settings)

    def plan(self) -> Plan:
        plan = make_plan(
            self.scenario,
            model=None,
            seeds=parse_seeds(self.seeds, most=MOST_SEEDS),
            repeats=1,
            baselines=self.baselines,
            settings=self.settings,
        )
        if len(plan.baselines) == 1:
            raise InputError(f"there is nothing to compare with {REFERENCE}; choose a baseline")
        return plan

    def command(self) -> str:
        """The command that makes the same runs."""
        baselines = ",".join(baseline.name for baseline in self.plan().baselines)
        words = ["joulie-repro", "simulate", self.scenario, "--seeds", "".join(self.seeds.split())]
        words += ["--baselines", baselines]
        for key, value in self.settings.items():
            assignment = f"{key}={'none' if value is None else value}"
            words += ["--model", str(value)] if key == "model" else ["--set", assignment]
        return shlex.join([*words, "--out", "rerun.csv"])
