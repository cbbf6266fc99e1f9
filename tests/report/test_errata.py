import re

import pytest

from joulie_repro.report.errata import errata

# Words of the printed claim, and figures that were worked out apart from this code.
FINDINGS = {
    "24.7%": ["24.96%", "31.9%", "0.68", "47.6%"],
    "MI300X": ["39.8%"],
    "14–18%": ["14 to 18%", "16 to 22%"],
    "Every eco GPU": ["192 W", "200 W"],
    "idle floor": ["21,120 W", "60 W", "5 of the 6", "14,800 W", "9 of the 9"],
    "2304": ["1664, 6272 and 8000"],
    "274 jobs": ["137"],
    "200 and 500 jobs": ["177, 180 and 177", "442, 445 and 442"],
    "same as in 02": ["500 jobs against 200", "0.15 s", "0.30 s"],
    "lowest on every seed": ["seeds 1 and 2", "p = 0.47"],
    "dropping below": ["24 of our 24"],
    "hardware-family": ["vendor"],
    "over 95%": ["B saves 0.2%"],
    "more predictable": ["1.6 to 12.6%", "2.8 to 6.0%"],
}


@pytest.fixture(scope="module")
def claims():
    return errata(repeats=4)


@pytest.mark.parametrize("words", FINDINGS)
def test_each_claim_is_recomputed(claims, words):
    (claim,) = claims[claims["Printed"].str.contains(words, regex=False)].itertuples()
    assert [figure for figure in FINDINGS[words] if figure not in claim.Recomputed] == []
    assert claim.Verdict != "Holds"


def test_the_gpus_share_is_what_the_hosts_leave_of_the_published_power(claims):
    least_pct = re.search(r"GPUs use (\d+) to", " ".join(claims["Recomputed"]))[1]
    assert int(least_pct) == pytest.approx(100 * (1 - 41 * 80 / 23_961), abs=1)


def test_no_claim_goes_unchecked(claims):
    assert len(claims) == len(FINDINGS)
