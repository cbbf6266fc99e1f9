"""A Sphinx extension that numbers the notebooks' tables and figures."""

import json

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class CaptionedTable(nodes.figure):
    """A table whose caption stays in place while its columns scroll."""


class Result(SphinxDirective):
    """Holds one line of JSON: the result's kind, label, caption, HTML and download links."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        result = json.loads(self.content[0])
        caption = nodes.caption("", result["caption"])
        body, links = (nodes.raw("", result[part], format="html") for part in ("html", "links"))
        node: nodes.figure
        if result["kind"] == "table":
            node = CaptionedTable("", caption, body)
        else:
            node = nodes.figure("", body, caption)
        node["classes"] += [f"result-{result['kind']}", "tex2jax_ignore", "mathjax_ignore"]
        self.options["name"] = result["label"]
        self.add_name(node)
        self.set_source_info(node)
        return [node, links]


def setup(app: Sphinx) -> None:
    app.add_enumerable_node(CaptionedTable, "table")
    app.add_directive("result", Result)
