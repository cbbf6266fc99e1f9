"""The figures behind the landing page's first finding."""

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import paired_change
from joulie_repro.report.published import PUBLISHED_SEEDS, published_runs

REPLICATED_REPORTS = ("cpu-only", "heterogeneous", "h100")
PUBLISHED, REPLICATED, WITHOUT_ARTEFACTS = "Published", "Replicated", "Without artefacts"


def savings_by_view(repeats: int) -> pd.DataFrame:
    """What B and C save in each report, in percent, with a column for each of the three views.

    Since one view is the published one, every run counts until its own last job.
    """
    rows = []
    for report in REPLICATED_REPORTS:
        views = {PUBLISHED: published_runs(report)}
        for view, settings in ((REPLICATED, None), (WITHOUT_ARTEFACTS, {"as_run": {}})):
            views[view] = simulate(
                report, seeds=PUBLISHED_SEEDS, repeats=repeats, settings=settings
            )
        for baseline in "BC":
            changes = {v: paired_change(runs, baseline, window="own") for v, runs in views.items()}
            saved_pct = {view: -change.value for view, change in changes.items()}
            rows.append({"Report": report, "Baseline": baseline} | saved_pct)
    return pd.DataFrame(rows)
