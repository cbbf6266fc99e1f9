"""The Sphinx extension of the page: the directive `rerun-here`, and the role `rerun` for links."""

import io
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from docutils import nodes
from jinja2 import Environment, PackageLoader, StrictUndefined
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import ReferenceRole, SphinxDirective
from sphinx.util.osutil import relative_uri

from joulie_repro.browser import choices, display
from joulie_repro.browser.runtime import NoRuntime, runtime_files
from joulie_repro.errors import InputError
from joulie_repro.experiment.baselines import BASELINES
from joulie_repro.scenario import MODELS, AsRun
from joulie_repro.settings import BUILT_IN, load_scenario

PAGE = "book/rerun-here"
FOLDER = "rerun"  # under the book's `_static`
PRESETS = {
    "As published": {"scenario": "h100"},
    "Without the two artefacts": {"scenario": "h100", "off": "idle_discount,stale_load"},
    "A busy cluster with measured GPUs": {"scenario": "busy", "seeds": "1-30"},
}
# The form shows these unfolded. The others have the words of the scenario reference.
_MAIN_ARTEFACTS = {
    "idle_discount": "A capped node with no job is counted as drawing less than its idle power.",
    "stale_load": "A node whose jobs have ended is counted as if it still had their load.",
    "phantom_load_per_pod": "A newly placed job adds a made-up load until the simulator sees it.",
}
_HERE = Path(__file__).parent
_SCRIPTS = ("charts.js", "results.js", "form.js", "simulator.js", "page.js")
_ENGINE = "joulie_repro.zip"


class RerunHere(SphinxDirective):
    """The form and the presets' results. It also writes the files that they need into the book."""

    def run(self) -> list[nodes.Node]:
        if self.env.app.builder.format != "html":
            return []
        files = {path.name: path.read_bytes() for path in (_HERE / "static").iterdir()}
        try:
            runtime, lack = runtime_files() | {_ENGINE: _zipped_package()}, None
        except NoRuntime as error:
            runtime, lack = {}, str(error)
            logging.getLogger(__name__).info(f"{PAGE} has no Python for the browser: {lack}")
        for name, data in (files | runtime).items():
            path = self.env.app.outdir / "_static" / FOLDER / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

        simulator = {
            "worker": relative_uri(self.env.docname, f"_static/{FOLDER}/worker.js"),
            "archives": [name for name in runtime if name.endswith(".whl") or name == _ENGINE],
            "megabytes": round(sum(map(len, runtime.values())) / 1e6),
        }
        return [nodes.raw("", _markup(simulator, lack), format="html")]


class RerunLink(ReferenceRole):
    """{rerun}`Words <scenario=h100&seeds=4-6>` links to the page with those settings."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        try:
            choices.Choices.read(dict(parse_qsl(self.target.replace("+", "%2B")))).plan().cases()
        except InputError as error:
            logging.getLogger(__name__).warning(str(error), location=self.get_location())
        if PAGE not in self.env.found_docs:
            return [nodes.Text(self.title)], []
        address = relative_uri(self.env.docname, f"{PAGE}.html") + f"?{self.target}"
        return [nodes.reference("", self.title, refuri=address, internal=True)], []


def _markup(simulator: dict[str, Any], lack: str | None) -> str:
    presets = [
        {"title": title, "choices": given, "result": display.result(given)}
        for title, given in PRESETS.items()
    ]
    # The first scenario is the one that an address means if it names none.
    names = sorted(BUILT_IN, key=lambda name: name != choices.FIRST_SCENARIO)
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(
        data={
            "scenarios": {name: _describe(name) for name in names},
            "presets": presets,
            "simulator": None if lack else simulator,
        },
        models=MODELS,
        baselines=BASELINES | {"E+D": "capped, with sleep"},
        other_artefacts={
            key: field.description
            for key, field in AsRun.model_fields.items()
            if key not in _MAIN_ARTEFACTS
        },
        main_artefacts=_MAIN_ARTEFACTS,
        most_seeds=choices.MOST_SEEDS,
        lack=lack,
    )


def _describe(name: str) -> dict[str, Any]:
    scenario = load_scenario(name)
    gpus = f"{scenario.gpu_count:,} GPUs" if scenario.gpu_count else "no GPU"
    return {
        "defaults": choices.defaults(name),
        "size": f"{scenario.node_count:,} nodes, {gpus}",
        "hasGpus": scenario.gpu_count > 0,
        "artefacts": list(scenario.as_run.model_dump(exclude_defaults=True)),
    }


def _zipped_package() -> bytes:
    """This package's own code, scenarios and published figures, the same bytes on every build."""
    package = _HERE.parent
    paths = [*package.rglob("*.py"), *package.glob("data/**/*.toml"), *package.glob("data/*.csv")]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(paths):
            undated = zipfile.ZipInfo(path.relative_to(package.parent).as_posix())
            archive.writestr(undated, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _add_scripts(app: Sphinx, docname: str, *_: object) -> None:
    if docname == PAGE:
        app.add_css_file(f"{FOLDER}/page.css")
        for script in _SCRIPTS:  # not modules, which a page that is opened from a file cannot load
            app.add_js_file(f"{FOLDER}/{script}", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_directive("rerun-here", RerunHere)
    app.add_role("rerun", RerunLink())
    app.connect("html-page-context", _add_scripts)
