"""What the power-budget study assumes, and the settings of its schedulers."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from joulie_repro.limits import MAX_JOBS
from joulie_repro.schema import Seconds, Share, Table

# Not strict, so that the lists of a TOML file or of a notebook parameter serve as tuples.
_Level = Annotated[float, Field(ge=0.1, le=10)]
_Gear = Annotated[tuple[_Level, _Level], Field(strict=False)]
_Step = Annotated[tuple[Share, Annotated[float, Field(ge=1)]], Field(strict=False)]


class BudgetAssumptions(Table):
    """Every default is assumed, except that `patience_s` was chosen on the KTH and NASA logs."""

    gears: tuple[_Gear, ...] = Field(
        default=((0.8, 1.0), (1.1, 1.1), (1.4, 1.2), (1.7, 1.3), (2.0, 1.4), (2.3, 1.5)),
        min_length=1,
        max_length=32,
        strict=False,
    )
    """The (GHz, volts) of each gear, slowest first."""
    static_share: Share = 0.25
    """The static part of a busy processor's power at the top gear."""
    beta_min: Share = 0.5
    """The least β. Each job's β is drawn uniformly between this and the next value."""
    beta_max: Share = 1.0
    """The greatest β."""
    guided_thresholds: tuple[_Step, ...] = Field(default=((0.6, 1.5), (0.9, 3.0)), strict=False)
    """Guided: each pair is a share of the budget, and the threshold once that share is in use.
    Below the first share, jobs start at the top gear."""
    patience_s: Seconds = 3600
    """MaxJobPerf-style: a job that has waited this long is served in order, as under EASY."""
    program_jobs: int = Field(default=12, ge=1, le=50)
    """MaxJobPerf-style: the most jobs in one linear program."""
    ranked_jobs: int = Field(default=500, ge=1, le=MAX_JOBS)
    """MaxJobPerf-style: a program's jobs are picked from this many of the oldest that fit."""
    queue_depth: int = Field(default=5000, ge=1, le=MAX_JOBS)
    """A scheduler sees only this many of the oldest waiting jobs, which bounds its time."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for (ghz, volts), (next_ghz, next_volts) in pairwise(self.gears):
            if next_ghz <= ghz or next_volts < volts:
                raise ValueError("list gears slowest first, with volts that never fall")
        if self.beta_min > self.beta_max:
            raise ValueError("beta_min is above beta_max; swap or correct them")
        if any(upper[0] <= lower[0] for lower, upper in pairwise(self.guided_thresholds)):
            raise ValueError("list guided_thresholds by rising share of the budget")
        return self
