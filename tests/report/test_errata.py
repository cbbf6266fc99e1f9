import pytest

from joulie_repro.report.claims import DOES_NOT, OTHER_REASON, REPLICATES
from joulie_repro.report.errata import errata, printed, simulated
from joulie_repro.report.reruns import Reruns

# Words of the printed claim, its verdict, and figures that were worked out apart from this code.
FINDINGS = {
    "24.7%": (DOES_NOT, "24.96%", "31.9%", "68%", "47.6%"),
    "MI300X": (DOES_NOT, "39.8%"),
    "14–18%": (REPLICATES, "14 to 18%", "16 to 22%"),
    "Every GPU": (DOES_NOT, "192 W", "200 W"),
    "Idle GPUs": (DOES_NOT, "21,120 W", "60 W", "5 of the 6", "14,800 W", "9 of the 9"),
    "2304": (DOES_NOT, "1664, 6272 and 8000"),
    "8 nodes": (DOES_NOT, "40 nodes"),
    "274 jobs": (DOES_NOT, "137"),
    "200 and 500 jobs": (DOES_NOT, "177, 180 and 177", "442, 445 and 442"),
    "same as in": (DOES_NOT, "500 jobs against 200", "0.15 s", "0.30 s"),
    "on every seed": (DOES_NOT, "seeds 1 and 2", "p = 0.47"),
    "fewer performance nodes": (DOES_NOT, "24 of our 24"),
    "more predictable": (DOES_NOT, "1.6 to 12.6%", "2.8 to 6.0%"),
    "one kind of GPU": (OTHER_REASON,),
    "downgrade guard": (DOES_NOT, "and 0.0 in h100"),
    "over 95%": (DOES_NOT,),
    "cpu-only: Capping": (OTHER_REASON,),
    "heterogeneous: Capping": (OTHER_REASON,),
    "h100: Capping": (OTHER_REASON, "B saves 0.2%"),
    "cores to spare": (OTHER_REASON, "85% of the cores"),
    "no throughput": (OTHER_REASON,),
}
# A change to the scenarios under which the claim is true, so that its check is seen to work.
MAKES_IT_TRUE = [
    (printed._mi300x_loss, "gpus.mi300x.gamma=0.895"),
    (printed._h100_loss, "gpus.h100-nvl.gamma=1.518"),
    (printed._w7900_cap, "gpus.w7900.min_cap_w=150"),
    (printed._idle_floor, "gpus.h100-nvl.idle_w=10"),
    (printed._throughput, "workload.jobs=5000"),
    (printed._same_workload, "workload.jobs=200,workload.mean_interarrival_s=0.3"),
    (simulated._gpu_share, "gpus.h100-nvl.as_run_idle_w=390"),
    (simulated._c_shrinks, "policy.static_fraction=0.9"),
]


@pytest.fixture(scope="module")
def claims():
    return [claim for topic in errata(Reruns(4)).values() for claim in topic]


@pytest.mark.parametrize("words", FINDINGS)
def test_each_claim_is_recomputed(claims, words):
    (claim,) = (claim for claim in claims if words in claim.text)
    verdict, *figures = FINDINGS[words]
    assert claim.verdict == verdict
    assert [figure for figure in figures if figure not in claim.recomputed] == []


def test_no_claim_goes_unchecked(claims):
    assert len(claims) == len(FINDINGS)


def test_the_gpus_share_is_what_the_hosts_leave_of_the_published_power(claims):
    (claim,) = (claim for claim in claims if "over 95%" in claim.text)
    least_pct = int(claim.finding.split()[2])
    assert least_pct == pytest.approx(100 * (1 - 41 * 80 / 23_961), abs=1)


@pytest.mark.parametrize(("check", "settings"), MAKES_IT_TRUE)
def test_a_verdict_follows_the_facts(check, settings):
    assert check(Reruns(2, settings)).verdict == REPLICATES


def test_a_true_claim_fails_under_another_cap():
    assert printed._cpu_loss(Reruns(2, "policy.cpu_eco_cap=0.7")).verdict == DOES_NOT
