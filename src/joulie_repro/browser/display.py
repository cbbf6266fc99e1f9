"""Everything that the page shows of a rerun, ready to be drawn. The worker calls `answer`."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.browser.choices import REFERENCE, Choices
from joulie_repro.browser.rerun import Progress, Rerun, run
from joulie_repro.errors import InputError
from joulie_repro.experiment.notices import notices
from joulie_repro.report.statistics import LEAST_SEEDS, change_estimate
from joulie_repro.report.wording import (
    ARTEFACT_NOTE,
    energy_effect,
    number,
    seeds_text,
    with_interval,
)
from joulie_repro.settings import DATA
from joulie_repro.text import one_line

Json = dict[str, Any]

_POWER_STEPS = 200


def answer(choices_json: str, progress: Progress) -> str:
    """The result as JSON, or else the reason that the choices were refused."""
    try:
        return json.dumps(result(json.loads(choices_json), progress))
    except InputError as error:
        return json.dumps({"error": one_line(error)})


def result(given: Mapping[str, str], progress: Progress = lambda done, total: None) -> Json:
    choices = Choices.read(given)
    rerun = run(choices.plan(), progress)
    scenario, seeds = rerun.scenario, rerun.plan.seeds
    kwh = rerun.by_baseline(rerun.window_kwh)
    return {
        "headline": _headline(rerun),
        "setting": f"{scenario.name} under the model {scenario.model}, on {seeds_text(seeds)}",
        "notes": list(_notes(rerun, choices)),
        "means": _means(rerun),
        "seeds": [str(seed) for seed in seeds],  # as text, since JavaScript rounds a large one
        "saved": {name: _saved_pct(kwh[name], kwh[REFERENCE]) for name in kwh if name != REFERENCE},
        "report": _beside_report(rerun),
        "power": _power(rerun),
        "command": choices.command(),
        "csv": _csv(rerun),
    }


def _headline(rerun: Rerun) -> str:
    """What the first baseline after the reference saves, and what that does to the waits."""
    name, kwh = rerun.plan.baselines[1].name, rerun.window_kwh
    effect = energy_effect(change_estimate(kwh[1], kwh[0]).value)
    text = f"Here {name} {effect} on {seeds_text(rerun.plan.seeds)}"
    if count := len(rerun.scenario.artefacts.model_dump(exclude_defaults=True)):
        text += f", with {count} {'artefact' if count == 1 else 'artefacts'} on"
    before, after = rerun.wait_minutes[:2].mean(axis=1)
    if abs(after - before) >= 1:
        text += f". The mean wait goes from {number(before, 0)} to {number(after, 0)} min"
    return f"{text}."


def _notes(rerun: Rerun, choices: Choices) -> Iterator[str]:
    if rerun.scenario.artefacts.model_dump(exclude_defaults=True):
        yield ARTEFACT_NOTE
    if len(rerun.plan.seeds) < LEAST_SEEDS:
        yield f"An interval needs at least {LEAST_SEEDS} seeds."
    kwh = rerun.by_baseline(rerun.window_kwh)
    for one, other in combinations(kwh, 2):
        if np.array_equal(kwh[one], kwh[other]):
            yield f"{one} and {other} use the same energy on every seed."
    for line in notices(rerun.plan, choices.settings, None, is_own_scenario=False):
        yield f"{line}."


def _saved_pct(kwh: Floats, reference_kwh: Floats) -> list[float]:
    return list(100 * (1 - kwh / reference_kwh))


def _means(rerun: Rerun) -> list[list[str]]:
    """A table, whose first row is its header."""
    kwh = rerun.window_kwh
    rows = [["Baseline", "Energy saved (%)", "Energy (kWh)", "Mean wait (min)"]]
    for row, baseline in enumerate(rerun.plan.baselines):
        saved = with_interval(-change_estimate(kwh[row], kwh[0])) if row else "–"
        figures = (number(table[row].mean()) for table in (kwh, rerun.wait_minutes))
        rows.append([baseline.name, saved, *figures])
    return rows


def _beside_report(rerun: Rerun) -> Json | None:
    """The published savings, and ours on the same seeds, each run until its own last job."""
    with (DATA / "published_runs.csv").open(encoding="utf-8", newline="") as file:
        printed = {
            (row["baseline"], int(row["seed"])): float(row["energy_kwh"])
            for row in csv.DictReader(file)
            if row["experiment"] == rerun.scenario.name
        }
    if not printed:
        return None
    simulated = {
        (name, seed): kwh
        for name, row in rerun.by_baseline(rerun.runs["energy_kwh"]).items()
        for seed, kwh in zip(rerun.plan.seeds, row, strict=True)
    }
    names, seeds = (sorted(set(keys)) for keys in zip(*printed, strict=True))

    series = []
    table = [["Saved (%)", *(f"Seed {seed}" for seed in seeds), "All"]]
    for name in [name for name in names if name != REFERENCE]:
        for source, runs in {"published": printed, "this run": simulated}.items():
            kwh, reference_kwh = (
                np.array([runs.get((each, seed), np.nan) for seed in seeds])
                for each in (name, REFERENCE)
            )
            saved = [*_saved_pct(kwh, reference_kwh), -change_estimate(kwh, reference_kwh).value]
            label = f"{name}, {source}"
            table.append([label, *("–" if np.isnan(pct) else number(pct) for pct in saved)])
            values = [None if np.isnan(pct) else pct for pct in saved[:-1]]
            series.append(
                {"baseline": name, "label": label, "values": values, "isHollow": runs is printed}
            )
    return {"seeds": [str(seed) for seed in seeds], "series": series, "table": table}


def _power(rerun: Rerun) -> Json:
    """Each baseline's kilowatts on the first seed, in equal steps over the common window."""
    edges_s = np.linspace(0, rerun.window_s[0], _POWER_STEPS + 1)
    return {
        "hours": rerun.window_s[0] * rerun.scenario.time_scale / 3600,
        "kw": {
            baseline.name: (rerun.mean_power_w(row, edges_s) / 1000).round(4).tolist()
            for row, baseline in enumerate(rerun.plan.baselines)
        },
    }


def _csv(rerun: Rerun) -> str:
    """The rows that the command writes, and their energy over the common window."""
    tables = rerun.runs | {"window_energy_kwh": rerun.window_kwh}
    columns = (np.where(t == t, t.astype(object), "").ravel() for t in tables.values())  # no NaN
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([tables, *zip(*columns, strict=True)])
    return text.getvalue()
