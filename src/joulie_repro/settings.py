"""From what a user writes (a scenario's name or file, dotted keys, seeds) to validated values."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from joulie_repro.errors import InputError, suggest
from joulie_repro.files import read_settings
from joulie_repro.limits import MAX_RUNS, MAX_SEED
from joulie_repro.scenario import Assumptions, Scenario
from joulie_repro.schema import Table

DATA = Path(__file__).parent / "data"
BUILT_IN = tuple(sorted(path.stem for path in (DATA / "scenarios").glob("*.toml")))
# Files of release 0.1.0 have these keys of `[sleep]`, whose names did not say "real" seconds.
_RENAMED_SLEEP_KEYS = {"after_idle_s": "after_idle_real_s", "wake_s": "wake_real_s"}

T = TypeVar("T", bound=Table)
ScenarioSource = str | Path | Mapping[str, Any] | Scenario
Settings = Mapping[str, Any] | str | None
Seeds = str | int | Iterable[int]


def load_scenario(source: ScenarioSource, settings: Settings = None) -> Scenario:
    """A validated scenario, from a built-in name, a TOML file, a dictionary or another scenario.

    `settings` changes dotted keys, as a dictionary or as text: `"policy.gpu_eco_cap=0.5,
    nodes.h100-nvl.count=8"`. A value of `None` (`none` in text) restores a key's default.
    """
    data = _scenario_data(source)
    for table, built_in in _hardware().items():
        if isinstance(data.setdefault(table, {}), dict):
            data[table] = deepcopy(built_in) | data[table]
    _rename_old_keys(data)
    for key, value in parse_settings(settings).items():
        _assign(data, key, value)
        _rename_old_keys(data)
    return validated(Scenario, data, f"scenario {data.get('name', '')}")


def validated(model: type[T], data: Mapping[str, Any] | T, title: str = "settings") -> T:
    """A table of settings, or an `InputError` that explains what is wrong with it."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = "; ".join(_explain(model, data, problem) for problem in error.errors()[:3])
        raise InputError(f"{title}: {problems}") from None


def load_assumptions(settings: Settings) -> Assumptions:
    """The table `[assume]` alone, for reading a job file without a cluster."""
    changes = parse_settings(settings)
    for key in changes:
        if not key.startswith("assume."):
            known = [f"assume.{name}" for name in Assumptions.model_fields]
            raise InputError(f"{key} does not apply to a job file; {suggest(key, known)}")
    return load_scenario("busy", changes | {"name": "for a job file"}).assume


def parse_settings(settings: Settings) -> dict[str, Any]:
    """Dotted keys and their values, from a dictionary or from `KEY=VALUE,KEY=VALUE`."""
    if not isinstance(settings, str):
        return dict(settings or {})
    return dict(_parse_assignment(item) for item in _split_commas(settings))


def parse_values(text: str) -> list[Any]:
    """The values of `V1,V2`."""
    return [_parse_value(item) for item in _split_commas(text)]


def parse_seeds(seeds: Seeds, most: int = MAX_RUNS) -> list[int]:
    """Distinct seeds, from a number, numbers, or text like `4,9,20-30`."""
    if isinstance(seeds, str | float | Integral):
        seeds = (seed for part in str(seeds).split(",") for seed in _seed_range(part))
    parsed: list[int] = []
    for seed in seeds:  # type: ignore[union-attr]
        if not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
            raise InputError(f"seed {seed!r} is not a whole number from 0 to 2^63 − 1")
        if len(parsed) == most:
            raise InputError(f"the seeds are past the limit of {most:,}; use fewer")
        parsed.append(int(seed))
    if not parsed:
        raise InputError("no seeds were given; use something like 1-3")
    return list(dict.fromkeys(parsed))


def _seed_range(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,19})\s*(?:[-–]\s*(\d{1,19})\s*)?", text)
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not seeds:
        raise InputError(f"cannot read the seeds {text!r}; write them like 1-3 or 4,9,20-30")
    return seeds


def _scenario_data(source: ScenarioSource) -> dict[str, Any]:
    if isinstance(source, Scenario):
        return source.model_dump(exclude_unset=True)
    if isinstance(source, Mapping):
        return deepcopy(dict(source))
    path = DATA / "scenarios" / f"{source}.toml" if source in BUILT_IN else Path(str(source))
    if not os.path.lexists(path):
        raise InputError(
            f"{str(source)!r} is neither a file nor a built-in scenario; "
            f"{suggest(str(source), BUILT_IN)}"
        )
    try:
        return {"name": path.stem} | tomllib.loads(read_settings(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _rename_old_keys(data: dict[str, Any]) -> None:
    if isinstance(sleep := data.get("sleep"), dict):
        data["sleep"] = {_RENAMED_SLEEP_KEYS.get(key, key): value for key, value in sleep.items()}


@cache
def _hardware() -> dict[str, Any]:
    return tomllib.loads(read_settings(DATA / "hardware.toml"))


def _split_commas(text: str) -> list[str]:
    """Split at the commas that are outside quotes, brackets and braces."""
    items = re.findall(r"""(?:"[^"]*"|\[[^\]]*\]|\{[^}]*\}|[^,])+""", text)
    return [item.strip() for item in items if item.strip()]


def _parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"cannot read the setting {text!r}; write it like policy.gpu_eco_cap=0.65")
    return key.strip(), _parse_value(value.strip())


def _parse_value(text: str) -> Any:
    """A TOML value. Anything else is plain text, so that a name needs no quotes."""
    words = {"none": None, "true": True, "false": False}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return tomllib.loads("value = " + re.sub(r"^\.(?=\d)", "0.", text))["value"]
    except tomllib.TOMLDecodeError:
        return text


def _assign(data: dict[str, Any], key: str, value: Any) -> None:
    # The name of a node group, a CPU, a GPU or an account may itself have dots.
    named = re.fullmatch(r"(nodes|cpus|gpus)\.(.+)\.(\w+)|(accounts)\.(limits)\.(.+)", key)
    *parents, last = filter(None, named.groups()) if named else key.split(".")
    table: Any = data
    for name in parents:
        table = _node_group(table, name) if isinstance(table, list) else table.setdefault(name, {})
        if not isinstance(table, dict | list):
            raise InputError(f"cannot set {key}: {name} is a value, not a table")
    if isinstance(table, list):
        raise InputError(f"cannot set {key}; name a group and a key, like nodes.NAME.count")
    if value is None:
        if last not in _known_keys(Scenario, parents) and last not in table:
            raise InputError(f"unknown key {key}; {suggest(last, _known_keys(Scenario, parents))}")
        table.pop(last, None)
    else:
        table[last] = value.item() if isinstance(value, np.generic) else deepcopy(value)


def _node_group(groups: list[Any], name: str) -> Any:
    by_name = {str(group.get("name")): group for group in groups if isinstance(group, dict)}
    if name not in by_name:
        raise InputError(f"no node group is named {name!r}; {suggest(name, by_name)}")
    return by_name[name]


def _known_keys(model: type[Table], path: Iterable[str | int]) -> list[str]:
    """The keys that the schema allows in the table at this path."""
    schema = node = model.model_json_schema()
    for name in path:
        child = node.get("properties", {}).get(name)
        node = child or node.get("items") or node.get("additionalProperties") or {}
        node = schema["$defs"].get(node.get("$ref", "").rpartition("/")[2], node)
    return list(node.get("properties", {}))


def _explain(model: type[Table], data: Any, problem: ErrorDetails) -> str:
    """One of pydantic's complaints, in the terms of the file."""
    path, value = problem["loc"], problem["input"]
    names = [str(part) for part in path]
    with suppress(LookupError, TypeError):  # a node group goes by its name, if it has one
        names[1] = str(data[path[0]][path[1]]["name"] or path[1])
    key = ".".join(names)
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key}, {suggest(str(path[-1]), _known_keys(model, path[:-1]))}"
    if problem["type"] == "missing":
        return f"{key} is missing, and has no default"
    if problem["type"] == "value_error":
        return f"{key} {problem['ctx']['error']}".strip()
    message = f"{key} = {value!r:.60}, but {problem['msg'].replace('Input', 'it', 1)}"
    if problem.get("ctx", {}).get("le") == 1 and value <= 100:
        message += f" (it is a share: for {value:g}%, write {value / 100:g})"
    return message
