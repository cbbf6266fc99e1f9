"""The points at which a rule can take part in a run."""

from typing import TYPE_CHECKING

from joulie_repro.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from joulie_repro.sim.cluster import Cluster


class Rule:
    """A rule overrides the hooks that it needs. Most change their last array in place."""

    # Otherwise the clock stops at a finish only while jobs wait.
    watches_finishes = False

    def __init__(self, cluster: "Cluster") -> None:
        self.cluster = cluster

    def before_placing(self) -> None:
        """Act at this instant, once its finished jobs have gone."""

    def eligible(self, jobs: Ints) -> Ints:
        """The jobs that may start somewhere. The others get no reservation, and block nobody."""
        return jobs

    def restrict(self, jobs: Ints, fits: Bools) -> None:
        """Strike out nodes, in `fits[job, node]`, that these jobs may not take."""

    def rescore(self, jobs: Ints, score: Floats) -> None:
        """Change the preference `score[job, node]`. Its whole part counts, and is at least 0."""

    def held(self, allocations: Ints, sign: int) -> None:
        """Note that allocations were made (+1) or released (−1)."""

    def delay(self, jobs: Ints, start_s: Floats) -> None:
        """Put off the start of jobs that were just placed."""

    def slow(self, nodes: Ints, speed: Floats) -> None:
        """Scale the speed of work on these nodes."""

    def after_placing(self, next_s: Floats) -> None:
        """Act at the end of this instant, and bring each run's next instant forward if need be."""
