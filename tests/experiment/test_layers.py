"""Data flows one way: scenario and jobs, engine, tidy tables, report, command line."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from support import ROOT

PACKAGE = ROOT / "src" / "joulie_repro"
LAYERS = ["sim", "experiment", "report", "advice", "studies", "cli"]


def imports(path):
    """What a file imports when it runs, as `module` or `module.name`."""
    for statement in _statements(ast.parse(path.read_text(encoding="utf-8"))):
        prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        yield from (prefix + alias.name for alias in statement.names)


def _statements(tree):
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from _statements(child)


def parts_used_by(path):
    names = (name.split(".") for name in imports(path))
    return {name[1] for name in names if name[0] == PACKAGE.name and name[1:]}


@pytest.fixture(scope="module")
def uses():
    """For each top-level module or package, the others that it imports."""
    graph = {}
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        graph.setdefault(part, set()).update(parts_used_by(path) - {part})
    return graph


def test_imports_go_one_way(uses):
    TopologicalSorter(uses).prepare()  # raises on a cycle
    for position, layer in enumerate(LAYERS):
        assert not uses[layer] & set(LAYERS[position + 1 :])
    assert not uses["workload"] & set(LAYERS)


def test_the_engine_loads_numpy_and_no_other_library():
    modules = [
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for path in (PACKAGE / "sim").rglob("[a-z]*.py")
    ]
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"pandas", "scipy", "matplotlib", "pydantic"}


def test_the_simulator_never_reads_the_published_figures():
    code = (
        "import sys, joulie_repro\n"
        "sys.addaudithook(lambda event, arguments: event == 'open' and print(arguments[0]))\n"
        "joulie_repro.simulate('h100', workers=1)"
    )
    opened = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "h100.toml" in opened
    assert "published" not in opened
    for layer in ("sim", "experiment"):
        for path in (PACKAGE / layer).rglob("*.py"):
            assert "published_" not in path.read_text(encoding="utf-8")


def test_only_the_as_run_case_uses_the_as_run_package():
    users = {
        path.relative_to(PACKAGE).as_posix()
        for layer in ("sim", "experiment")
        for path in (PACKAGE / layer).glob("*.py")
        if any(name.startswith("joulie_repro.sim.as_run") for name in imports(path))
    }
    assert users == {"experiment/as_run.py"}


def test_only_the_scheduler_changes_the_cluster():
    changes = "advance arrive occupy start set_first_speeds change_speeds finish set_profiles"
    changes += " put_to_sleep wake"
    change = re.compile(rf"cluster\.(({changes.replace(' ', '|')})\(|\w+(\[.*\])? [-+*&|]?= )")
    files = (PACKAGE / "sim").rglob("*.py")
    assert {p.name for p in files if change.search(p.read_text(encoding="utf-8"))} == {
        "scheduler.py"
    }
