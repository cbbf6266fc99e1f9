"""The book's reference pages, as Markdown made from the code."""

import ast
import inspect
from dataclasses import is_dataclass
from itertools import pairwise
from typing import Any

import typer.main

import joulie_repro
from joulie_repro import limits
from joulie_repro.cli import app
from joulie_repro.hardware import Cpu, Gpu, NodeGroup
from joulie_repro.scenario import Scenario
from joulie_repro.schema import Table

_TYPES = {"integer": "whole number", "string": "text", "boolean": "true or false", "array": "list"}


def commands() -> str:
    """Each command, with its arguments and options."""
    sections = []
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        arguments = [p.metavar for p in command.params if p.param_type_name == "argument"]
        rows = [
            (
                f"`{p.metavar}`"
                if p.metavar in arguments and p.required
                else f"`{p.opts[0]} {p.metavar}`",
                "" if p.default is None else f"`{p.default}`",
                p.help,
            )
            for p in command.params
        ]
        usage = " ".join(["joulie-repro", name, *arguments, "[OPTIONS]"])
        table = markdown_table(("Argument or option", "Default", "Meaning"), rows)
        sections.append(f"## {name}\n\n`{usage}`\n\n{command.help}\n\n{table}")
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


def input_limits() -> str:
    """The constants of `limits.py`, each with the comment beside it."""
    rows = []
    for line in inspect.getsource(limits).splitlines():
        if line.startswith("MAX_"):
            rows.append((f"{getattr(limits, line.split()[0]):,}", line.partition("# ")[2]))
    return markdown_table(("At most", "Of"), rows)


def python_api() -> str:
    """Each public name of the package, with its signature and its docstring."""
    return "\n\n".join(
        _document(name, getattr(joulie_repro, name)) for name in joulie_repro.__all__
    )


def markdown_table(headers: tuple[str, ...], rows: list[Any]) -> str:
    def line(cells: tuple[str, ...]) -> str:
        return (
            "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"
        )

    return "\n".join([line(headers), "|---" * len(headers) + "|", *map(line, rows)])


def _keys(model: type[Table]) -> str:
    """A definition list, which unlike a table also fits a phone."""
    schemas = model.model_json_schema()["properties"]
    entries = []
    for name, field in model.model_fields.items():
        if field.description:
            default = "Required"
            if not field.is_required():
                default = f"Default: {_toml(field.get_default(call_default_factory=True))}"
            meaning = " ".join(field.description.split())
            entries.append(f"`{name}`\n: {meaning} {default}. Allowed: {_allowed(schemas[name])}.")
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


def _document(name: str, item: Any) -> str:
    parts = [f"## `{name}`"]
    if inspect.isfunction(item):
        signature = inspect.signature(item)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        parts.append(f"`{name}{inspect.Signature(bare)}`")
    parts.append(inspect.getdoc(item) or "")
    if is_dataclass(item):
        parts.append(markdown_table(("Attribute", "Meaning"), _attributes(item)))
    return "\n\n".join(parts)


def _attributes(cls: Any) -> list[tuple[str, str]]:
    """A dataclass's documented fields, then its documented properties and methods."""
    rows = []
    (definition,) = ast.parse(inspect.getsource(cls)).body
    for pair in pairwise(getattr(definition, "body", [])):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                rows.append((f"`{name}`", text))
            case _, ast.FunctionDef(name=name) as method if summary := ast.get_docstring(method):
                rows.append((f"`{name}`" if method.decorator_list else f"`{name}()`", summary))
    return rows
