"""The reports' claims, each recomputed. The numbers that are typed here are the printed ones."""

from collections.abc import Callable, Sequence

from joulie_repro.report.claims import Claim
from joulie_repro.report.errata import printed, simulated
from joulie_repro.report.reruns import Reruns

DEFAULT_REPEATS = 8


def errata(reruns: Reruns) -> dict[str, list[Claim]]:
    """The claims by topic."""
    checks: dict[str, Sequence[Callable[[Reruns], Claim]]] = {
        "causes": simulated.CAUSES,
        "policies": simulated.POLICIES,
        "arithmetic": printed.ARITHMETIC,
        "set-up": printed.SET_UP,
    }
    return {topic: [check(reruns) for check in each] for topic, each in checks.items()}
