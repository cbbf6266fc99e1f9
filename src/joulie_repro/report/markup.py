"""What the book adds to Sphinx's markup: numbered results, and a search that finds numbers."""

import json
import re
from pathlib import PurePosixPath

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish
from sphinx.util.docutils import SphinxDirective


class CaptionedTable(nodes.figure):
    """A table whose caption stays in place while its columns scroll."""


class Result(SphinxDirective):
    """A table or a figure, with a number and a label. Its content is one line of JSON."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        kind, self.options["name"], words, *markup = json.loads(self.content[0])
        caption = nodes.caption("", words)
        body, links = (nodes.raw("", part, format="html") for part in markup)
        node = (
            CaptionedTable("", caption, body)
            if kind == "table"
            else nodes.figure("", body, caption)
        )
        node["classes"] += [f"result-{kind}", "tex2jax_ignore", "mathjax_ignore"]
        self.add_name(node)
        self.set_source_info(node)
        return [node, links]


class SearchWithNumbers(SearchEnglish):
    def split(self, input: str) -> list[str]:
        """Words and whole numbers such as 24.96. `book.js` splits a query in the same way."""
        return re.findall(r"\d+(?:[.,]\d+)+|\w+", input)


class Unsearched(nodes.comment):
    """Shown like anything else, but left out of the search index, as a comment is."""


def _hide_code_from_search(app: Sphinx, page: nodes.document) -> None:
    for box in list(page.findall(nodes.container)):
        if "cell_input" in box["classes"]:
            box[:] = [Unsearched("", "", *box.children)]


def unlink_absent_pages(app: Sphinx, page: nodes.document) -> None:
    """In a book of one notebook, links to the other pages become plain text."""
    own_targets = {*page.nameids, *app.env.domains["math"].data["objects"]}
    for link in list(page.findall(pending_xref)):
        if link["reftarget"].lower() not in own_targets:
            name = nodes.Text(PurePosixPath(link["reftarget"]).stem)
            link.replace_self(link.children if link.astext() else [name])


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.autodoc")  # for the reference pages
    app.add_enumerable_node(CaptionedTable, "table")
    app.add_directive("result", Result)
    app.add_search_language(SearchWithNumbers)
    app.add_node(Unsearched, html=(lambda *_: None, lambda *_: None))
    app.connect("doctree-read", _hide_code_from_search)
