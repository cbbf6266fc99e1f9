"""A Sphinx extension for a book of one page: links to the absent pages become plain text."""

from pathlib import PurePosixPath

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _unlink)


def _unlink(app: Sphinx, page: nodes.document) -> None:
    own_targets = {*page.nameids, *app.env.domains["math"].data["objects"]}
    for link in list(page.findall(pending_xref)):
        if link["reftarget"] not in own_targets:
            name = nodes.Text(PurePosixPath(link["reftarget"]).stem)
            link.replace_self(link.children if link.astext() else [name])
