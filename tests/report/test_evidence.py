import re

import pytest
from support import ROOT

from joulie_repro.report import evidence
from joulie_repro.report.reruns import Reruns
from joulie_repro.scenario import AsRun


def test_the_page_has_an_entry_for_every_artefact():
    page = (ROOT / "notebooks" / "evidence.ipynb").read_text(encoding="utf-8")
    entries = re.findall(r'evidence\.entry\(\\"(\w+)', page)
    assert sorted(entries) == sorted(evidence.ARTEFACTS) == sorted(AsRun.model_fields)


@pytest.mark.parametrize("key", evidence.ARTEFACTS)
def test_every_artefact_has_permanent_links(key):
    urls = evidence.sources(key)["url"]
    assert len(urls)
    assert urls.str.fullmatch(
        r"https://github\.com/joulie-k8s/Joulie/blob/[0-9a-f]{40}/[\w./-]+#L\d+-L\d+"
    ).all()


def test_what_was_inferred_is_marked():
    inferred = evidence.overview().query("Basis != 'Read'")
    assert set(inferred["Artefact"]) == {"Unpowered GPUs", "Tail"}


def test_the_idle_discount_is_worth_nearly_its_share_of_an_idle_cluster():
    points = Reruns(2).worth("cpu-only-40", "idle_discount")["points"]["B"]
    assert 34 < points < 100 * 0.5 * 28 / 40  # half the power of 28 of the 40 nodes
