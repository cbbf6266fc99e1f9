"""The Sphinx extension that runs the notebooks through papermill, so that any build has results."""

from pathlib import Path
from urllib.parse import quote

from pydantic_core import to_json
from sphinx.application import Sphinx
from sphinx.config import Config

from joulie_repro.provenance import commit, digest, input_digests, versions
from joulie_repro.publish import cache, sources, swap
from joulie_repro.publish.notebook import Notebook, hand_out
from joulie_repro.publish.pages import Page, files_of
from joulie_repro.report import changes, markup

CHANGES = "book/changes"  # the page that compares a build with the published book
MANIFEST = "manifest.json"
WORK = ".joulie-repro"  # beside the folder of web pages


class _Book:
    """One build. Sphinx calls these methods in order."""

    def choose_pages(self, app: Sphinx, config: Config) -> None:
        listed = [*config.external_site_map, *config.external_site_map.globs()]
        config.include_patterns = [name + suffix for name in listed for suffix in ("", ".*")]
        if config.joulie_repro_only:
            app.connect("doctree-read", markup.unlink_absent_pages)

    def run_notebooks(self, app: Sphinx, *_: object) -> set[str]:
        self.others_files = swap.others_files(app.outdir)
        paths = sources.listed_notebooks(app.srcdir, app.config.external_toc_path)
        notebooks = hand_out([*map(Notebook.read, paths.values())], app.config.joulie_repro_values)
        self.versions = versions()
        work = Path(app.config.joulie_repro_work or app.outdir.with_name(WORK))
        outputs = cache.outputs_of(notebooks, work, self.versions)
        self.pages = {page.docname: page for page in map(Page, paths, notebooks, outputs)}
        self.files = files_of(self.pages.values())
        return app.env.found_docs  # new results can change the numbers that any page cites

    def fill_in(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if docname in self.pages:
            source[0] = self.pages[docname].source()
        elif docname == CHANGES:
            source[0] += changes.describe([_rerun(page) for page in self.pages.values()])

    def offer_notebook(
        self, app: Sphinx, docname: str, template: str, context: dict[str, str], *_: object
    ) -> None:
        if page := self.pages.get(docname):
            link = f'<a href="{quote(page.notebook.path.name)}" download>Download this notebook</a>'
            offer = f'</h1><p class="download">{link}, with its outputs</p>'
            context["body"] = context["body"].replace("</h1>", offer, 1)

    def write_files(self, app: Sphinx, failure: Exception | None) -> None:
        if not failure:
            for path, data in self.files.items():
                (app.outdir / path).parent.mkdir(parents=True, exist_ok=True)
                (app.outdir / path).write_bytes(data)
            (app.outdir / MANIFEST).write_bytes(self._manifest(app))
        swap.record(app.outdir, swap.files_in(app.outdir) - self.others_files)

    def _manifest(self, app: Sphinx) -> bytes:
        notebooks = {
            page.notebook.name: {
                "parameters": page.notebook.parameters,
                "input_sha256": input_digests(page.notebook.parameters),
                "table_sha256": {path: digest(app.outdir / path) for path in page.tables},
            }
            for page in self.pages.values()
        }
        build = {"only": app.config.joulie_repro_only, "notebooks": notebooks}
        manifest = commit(app.srcdir, sources.HOME) | build | {"versions": self.versions}
        return to_json(manifest, indent=2, inf_nan_mode="strings", fallback=str)


def _rerun(page: Page) -> changes.Rerun:
    # A reader's copy may have been saved from Jupyter since, so the package's own comes first.
    original = sources.HOME / f"{page.docname}.ipynb"
    published = Notebook.read(original) if original.is_file() else page.notebook
    return changes.Rerun(
        url=f"../{quote(page.docname)}.html",
        name=page.notebook.name,
        defaults=page.notebook.defaults,
        given=page.notebook.given,
        published=[output for cell in published.cells for output in cell.get("outputs", [])],
        rebuilt=[output for outputs in page.outputs for output in outputs],
    )


def setup(app: Sphinx) -> None:
    markup.setup(app)
    # `joulie-repro build` sets these.
    app.add_config_value("joulie_repro_values", {}, "")
    app.add_config_value("joulie_repro_only", None, "", [str])
    app.add_config_value("joulie_repro_work", None, "", [str])
    book = _Book()
    app.connect("config-inited", book.choose_pages, priority=950)  # once the contents are read
    app.connect("env-get-outdated", book.run_notebooks)
    app.connect("source-read", book.fill_in)
    app.connect("html-page-context", book.offer_notebook)
    app.connect("build-finished", book.write_files, priority=950)  # after all other files
