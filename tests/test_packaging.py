import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

from joulie_repro.publish.sources import PARTS, files_under

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = PYPROJECT["project"]
RUNTIME = PROJECT["dependencies"] + [*chain(*PROJECT["optional-dependencies"].values())]
EVERYTHING = RUNTIME + PYPROJECT["dependency-groups"]["dev"]
# Where conda-forge, or an import, knows a requirement by another name.
ALIASES = {"distributed": "dask", "matplotlib-base": "matplotlib", "seaborn-base": "seaborn"}


def project_name(name):
    return ALIASES.get(name, canonicalize_name(name))


def ranges(requirements):
    return {project_name(each.name): each.specifier for each in map(Requirement, requirements)}


def test_the_conda_environment_matches_pyproject():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    *from_pip, project = pip["pip"]
    assert project == "--editable ."
    python = "python" + PROJECT["requires-python"]
    assert ranges(conda + from_pip) == ranges([python, "pip", "nodejs", *EVERYTHING])


def test_the_lock_file_matches_pyproject():
    packages = tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]
    ours = next(package["metadata"] for package in packages if package["name"] == PROJECT["name"])
    locked = ours["requires-dist"] + ours["requires-dev"]["dev"]
    assert ranges(each["name"] + each["specifier"] for each in locked) == ranges(EVERYTHING)


def test_the_lock_file_names_only_the_public_index():
    hosts = re.findall(r"://([^/]+)", (ROOT / "uv.lock").read_text(encoding="utf-8"))
    assert set(hosts) == {"pypi.org", "files.pythonhosted.org"}


def test_every_imported_library_is_declared():
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Import(names=names):
                    imported |= {alias.name.partition(".")[0] for alias in names}
                case ast.ImportFrom(module=str(module), level=0):
                    imported.add(module.partition(".")[0])
    libraries = imported - sys.stdlib_module_names - {"joulie_repro"}
    providers, declared = packages_distributions(), ranges(RUNTIME).keys()
    assert "numpy" in libraries
    assert [
        name for name in libraries if not declared & map(project_name, providers.get(name, [name]))
    ] == []


def test_the_citation_names_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    assert (citation["version"], citation["license"]) == (PROJECT["version"], PROJECT["license"])


def test_the_wheel_built_from_the_sdist_holds_the_book(tmp_path):
    def hatch(target, folder):
        command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", tmp_path]
        subprocess.run(command, cwd=folder, check=True)

    hatch("sdist", ROOT)
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "sdist", filter="data")
    hatch("wheel", next((tmp_path / "sdist").iterdir()))
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    subprocess.run(
        [sys.executable, "-c", "from joulie_repro.publish import *; copy_sources('copy')"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        check=True,
    )

    def contents(folder, parts):
        files = (file for part in parts for file in files_under(folder / part))
        return {file.relative_to(folder): file.read_bytes() for file in files}

    package = tmp_path / "site" / "joulie_repro"
    assert contents(package / "book_source", PARTS) == contents(ROOT, PARTS)
    assert contents(tmp_path / "copy", PARTS) == contents(ROOT, PARTS)
    assert contents(package, ["data"]) == contents(ROOT / "src" / "joulie_repro", ["data"])
