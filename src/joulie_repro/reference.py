"""The book's reference pages, as Markdown made from the code."""

import inspect
import pkgutil
from importlib import import_module
from typing import Any

import pandas as pd
import typer.main
from matplotlib.figure import Figure

import joulie_repro
from joulie_repro.cli import app
from joulie_repro.hardware import Cpu, Gpu, NodeGroup
from joulie_repro.scenario import Scenario
from joulie_repro.schema import Table
from joulie_repro.settings import load_scenario

_TYPES = {"integer": "whole number", "string": "text", "boolean": "true or false", "array": "list"}


def commands() -> str:
    """Each command, with its arguments and options."""
    sections = []
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        arguments = [_usage(p) for p in command.params if p.param_type_name == "argument"]
        usage = " ".join(["joulie-repro", name, *arguments, "[OPTIONS]"])
        sections += [f"## {name}", f"`{usage}`", command.help]
        sections += [_entry(_usage(p), p.help or "", _default(p)) for p in command.params]
    return "\n\n".join(sections)


def scenario_keys() -> str:
    """Each table of a scenario file, with its keys, defaults and limits."""
    tables: dict[str, type[Table]] = {
        "Top level": Scenario,
        "`[[nodes]]`": NodeGroup,
        "`[cpus.NAME]`": Cpu,
        "`[gpus.NAME]`": Gpu,
    }
    for name, field in Scenario.model_fields.items():
        if isinstance(field.default, Table):
            tables[f"`[{name}]`"] = type(field.default)
    return "\n\n".join(
        f"## {title}\n\n{model.__doc__}\n\n{_keys(model)}" for title, model in tables.items()
    )


def built_in_cpus() -> pd.DataFrame:
    cpus = load_scenario("h100").cpus
    rows = [(name, cpu.idle_w, cpu.peak_w, cpu.source) for name, cpu in cpus.items()]
    return pd.DataFrame(rows, columns=["Name", "Idle (W)", "Peak (W)", "Source"])


def built_in_gpus() -> pd.DataFrame:
    gpus = load_scenario("h100").gpus
    rows = [(name, g.idle_w, g.peak_w, g.lowest_cap_w, g.product) for name, g in gpus.items()]
    return pd.DataFrame(rows, columns=["Name", "Idle (W)", "Peak (W)", "Lowest cap (W)", "Product"])


def input_limits() -> str:
    return _autodoc("automodule", "joulie_repro.limits", ":members:", ":undoc-members:")


def python_api() -> str:
    """Each public name of the package, with its signature and its docstring."""
    sections = []
    for name in joulie_repro.__all__:
        is_class = inspect.isclass(getattr(joulie_repro, name))
        directive, *options = ("autoclass", ":members:") if is_class else ("autofunction",)
        sections += [f"## `{name}`", _autodoc(directive, f"joulie_repro.{name}", *options)]
    return "\n\n".join(sections)


def figure_functions() -> str:
    """Each public function that returns a figure, in any module with `figures` in its path."""
    sections = []
    for found in pkgutil.walk_packages(joulie_repro.__path__, "joulie_repro."):
        if "figures" in found.name and (names := _figures_of(found.name)):
            sections += [f"### `{found.name}`", _autodoc("currentmodule", found.name)]
            sections += [_autodoc("autofunction", name) for name in names]
    return "\n\n".join(sections)


def _figures_of(module: str) -> list[str]:
    return [
        name
        for name, function in inspect.getmembers(import_module(module), inspect.isfunction)
        if function.__module__ == module
        and not name.startswith("_")
        and function.__annotations__.get("return") is Figure
    ]


def _autodoc(directive: str, name: str, *options: str) -> str:
    return "\n".join(
        ["```{eval-rst}", f".. {directive}:: {name}", *(f"   {o}" for o in options), "```"]
    )


def _entry(name: str, *sentences: str) -> str:
    """An entry of a definition list, which unlike a table also fits a phone."""
    return f"`{name}`\n: {' '.join(' '.join(sentences).split())}"


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    return " ".join(filter(None, [parameter.opts[0], parameter.metavar]))


def _default(parameter: Any) -> str:
    if parameter.required:
        return "Required."
    if isinstance(parameter.show_default, str):
        return f"Default: {parameter.show_default}."
    if parameter.default is None or parameter.default is False:
        return "Default: not set."
    return f"Default: `{parameter.default}`."


def _keys(model: type[Table]) -> str:
    schemas = model.model_json_schema()["properties"]
    entries = []
    for name, field in model.model_fields.items():
        if field.description:
            default = "Required"
            if not field.is_required():
                default = f"Default: {_toml(field.get_default(call_default_factory=True))}"
            allowed = f"Allowed: {_allowed(schemas[name])}."
            entries.append(_entry(name, field.description, f"{default}.", allowed))
    return "\n\n".join(entries)


def _toml(value: object) -> str:
    if value is None:
        return "unset"
    return f'`"{value}"`' if isinstance(value, str) else f"`{str(value).lower()}`"


def _allowed(schema: dict[str, Any]) -> str:
    schema = schema | schema.get("anyOf", [{}])[0]
    if "enum" in schema or "const" in schema:
        return ", ".join(map(_toml, schema.get("enum") or [schema["const"]]))
    low, high = schema.get("minimum", schema.get("exclusiveMinimum")), schema.get("maximum")
    bounds = []
    if low is not None:
        start = f"{'from' if 'minimum' in schema else 'above'} {low:,.12g}"
        bounds = [start if high is None else f"{start} to {high:,.12g}"]
    kind = "table" if schema["type"] == "object" else _TYPES.get(schema["type"])
    return " ".join(filter(None, [kind, *bounds]))
