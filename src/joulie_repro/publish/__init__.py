"""From the notebooks and the prose to a book of web pages."""

from joulie_repro.publish.book import build
from joulie_repro.publish.notebook import BuildError
from joulie_repro.publish.sources import copy_sources

__all__ = ["BuildError", "build", "copy_sources"]
