"""A claim of the reports with its verdict, and the claims that are their headlines."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from joulie_repro.report.published import EXPERIMENTS, PREDICTED, published_means
from joulie_repro.report.reruns import Reruns
from joulie_repro.report.verify import savings_beside
from joulie_repro.report.wording import listing, number

REPLICATES = "Replicates"
DOES_NOT = "Does not replicate"
OTHER_REASON = "Holds for another reason"


class Claim(NamedTuple):
    reports: list[str]
    printed: str  # in our words, with the report's numbers
    verdict: str
    finding: str  # one short sentence
    detail: str = ""

    @property
    def text(self) -> str:
        return f"{listing(self.reports)}: {self.printed}"

    @property
    def recomputed(self) -> str:
        return f"{self.finding} {self.detail}".strip()


def verdict(holds: object, for_its_reason: object = True) -> str:
    if not holds:
        return DOES_NOT
    return REPLICATES if for_its_reason else OTHER_REASON


def headlines(reruns: Reruns) -> list[Claim]:
    """Each report's two savings. They replicate if both pass the test that `verify` makes."""
    savings = pd.concat(savings_beside(reruns, names) for names in (EXPERIMENTS, [PREDICTED]))
    claims = []
    for experiment, rows in savings.groupby("experiment", sort=False):
        b, c = -published_means(str(experiment))["energy_delta_pct"][["B", "C"]]
        our_b, our_c = map(number, rows["saved_pct"])
        claims.append(
            Claim(
                [str(experiment)],
                f"B saves {b:.1f}% of the energy, and C saves {c:.1f}%.",
                verdict(rows["passed"].all()),
                f"We get {our_b}% and {our_c}%, with a spread of "
                f"{number(rows['spread_pct'].max())} points between repeats.",
            )
        )
    return claims


def tally(claims: Iterable[Claim]) -> str:
    count = Counter(claim.verdict for claim in claims)
    return (
        f"Of these {count.total()} claims, we confirm {count[REPLICATES]}, find another reason for "
        f"{count[OTHER_REASON]}, and find that {count[DOES_NOT]} do not replicate."
    )


def claims_table(claims: Iterable[Claim], command: str, run_time: str) -> pd.DataFrame:
    """Claims with the command that prints them."""
    rows = [(claim.text, claim.verdict, claim.finding, command, run_time) for claim in claims]
    headers = ["Claim", "Verdict", "Expected output", "Command", "Rough run time"]
    return pd.DataFrame(rows, columns=headers)


def errata_table(claims: Iterable[Claim]) -> pd.DataFrame:
    rows = [(claim.text, claim.verdict, claim.recomputed) for claim in claims]
    return pd.DataFrame(rows, columns=["Claim", "Verdict", "What we find"])
