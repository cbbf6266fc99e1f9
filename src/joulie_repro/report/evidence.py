"""Where each artefact is in Joulie's source, and what it is worth in each experiment."""

from typing import NamedTuple

import pandas as pd

from joulie_repro.report.page import literal
from joulie_repro.report.published import EXPERIMENTS, PREDICTED
from joulie_repro.report.reruns import Reruns, with_error
from joulie_repro.report.wording import listing
from joulie_repro.settings import DATA

REPOSITORY = "https://github.com/joulie-k8s/Joulie"
REPORTS = (*EXPERIMENTS, PREDICTED)
_RELEASES = {"33aa368": "v0.0.5", "ef8dc19": "v0.1.0"}
_CHOICE, _ACCIDENT, _CONTROLLER = "A modelling choice", "An accident", "The controller's behaviour"
_CORRECTED, _UNKNOWN = "Yes, corrected", "We do not know"


class Artefact(NamedTuple):
    title: str
    origin: str
    changed_since: str = _UNKNOWN


ARTEFACTS = {
    "idle_discount": Artefact("Idle discount", _CHOICE, _CORRECTED),
    "phantom_load_per_pod": Artefact("Phantom load", _CHOICE),
    "tick_s": Artefact("Control loop", _CHOICE),
    "pinned_vendors": Artefact("Pinned vendors", _CHOICE),
    "stale_load": Artefact("Stale load", _ACCIDENT),
    "host_throttle": Artefact("Host throttle", _ACCIDENT, _CORRECTED),
    "free_cpu_throttle": Artefact("Free CPU throttle", _ACCIDENT),
    "unpowered_gpus": Artefact("Unpowered GPUs", _ACCIDENT, _CORRECTED),
    "api_calls_per_s": Artefact("Limit on API calls", _ACCIDENT, "Yes, raised in v0.1.0"),
    "tail_s": Artefact("Tail", _ACCIDENT),
    "unknown_cpus": Artefact("Unknown CPUs", _ACCIDENT),
    "count_waiting": Artefact("Waiting jobs counted", _CONTROLLER, "Yes, gone in v0.1.0"),
    "unguarded": Artefact("Unguarded caps", _CONTROLLER),
}


def sources(key: str) -> pd.DataFrame:
    """The rows of `evidence.csv` for one key, each with a permanent `url`."""
    table = pd.read_csv(DATA / "evidence.csv", dtype=str)
    rows = table[table["key"] == key]
    lines = "#L" + rows["first_line"] + "-L" + rows["last_line"]
    return rows.assign(url=f"{REPOSITORY}/blob/" + rows["commit"] + "/" + rows["path"] + lines)


def source_list(*keys: str) -> str:
    """A Markdown list of what the lines say, each with its link and how we know it."""
    items = []
    for row in pd.concat(map(sources, keys)).to_dict("records"):
        commit, file = row["commit"][:7], row["path"].rpartition("/")[2]
        lines = "–".join(dict.fromkeys([row["first_line"], row["last_line"]]))
        place = f"{literal(file)}:{lines} at {_RELEASES.get(commit, commit)}"
        items.append(f"- [{place}]({row['url']}), {row['basis']}: {literal(row['what'])}")
    return "\n".join(items)


def report_links() -> str:
    """A Markdown list of each report's page, its longer version and its settings."""
    items = []
    for name in REPORTS:
        rows = pd.concat([sources(f"report_{name}"), sources(f"config_{name}")])
        links = "[" + rows["what"].str.removesuffix(".").str.lower() + "](" + rows["url"] + ")"
        items.append(f"- `{name}`: {listing(links)}.")
    return "\n".join(items)


def overview() -> pd.DataFrame:
    rows = [
        (
            artefact.title,
            artefact.origin,
            artefact.changed_since,
            "Read" if (sources(key)["basis"] == "read in the code").all() else "Partly inferred",
        )
        for key, artefact in ARTEFACTS.items()
    ]
    return pd.DataFrame(rows, columns=["Artefact", "What it is", "Changed since?", "Basis"])


def worth_table(reruns: Reruns) -> pd.DataFrame:
    """The points that each artefact adds to B's saving, in each experiment that has it."""
    rows = [
        {"Artefact": artefact.title}
        | {name: reruns.worth(name, key)["points"]["B"] for name in _reports_with(key, reruns)}
        for key, artefact in ARTEFACTS.items()
    ]
    return pd.DataFrame(rows, columns=["Artefact", *REPORTS])


def entry(key: str, reruns: Reruns) -> str:
    """An artefact's kind, its worth and its sources, as Markdown."""
    artefact = ARTEFACTS[key]
    kind = (
        f"We take this for {artefact.origin.lower()}. Have the maintainers changed it since? "
        f"{artefact.changed_since}. Its key in a scenario is `as_run.{key}`."
    )
    effects = {name: _effects(name, key, reruns) for name in _reports_with(key, reruns)}
    lines = [f"- In `{name}`, it {listing(some)}." for name, some in effects.items() if some]
    if idle := [f"`{name}`" for name, some in effects.items() if not some]:
        lines.append(f"- In {listing(idle)}, it has no effect that shows at this precision.")
    return "\n\n".join(
        [kind, "**What it is worth**", "\n".join(lines), "**In the source**", source_list(key)]
    )


def _reports_with(key: str, reruns: Reruns) -> list[str]:
    return [name for name in REPORTS if getattr(reruns.scenario(name).artefacts, key)]


def _effects(experiment: str, key: str, reruns: Reruns) -> list[str]:
    """Phrases for what an artefact does, leaving out whatever rounds to zero."""
    savings: dict[str, list[str]] = {}
    for baseline, points, error in reruns.worth(experiment, key).itertuples():
        if round(points, 1):
            size = with_error(abs(points), error)
            phrase = f"{_verb(points)} the saving of {{}} by {size} points"
            savings.setdefault(phrase, []).append(baseline)
    phrases = [phrase.format(listing(baselines)) for phrase, baselines in savings.items()]

    on, off = (
        reruns.of(experiment, *without).groupby("baseline").mean(numeric_only=True)
        for without in ([], [key])
    )
    for baseline, column, words in (("A", "energy_kwh", "energy"), ("B", "wall_s", "wall time")):
        if change_pct := round(100 * (on[column][baseline] / off[column][baseline] - 1)):
            phrases.append(f"{_verb(change_pct)} {baseline}'s {words} by {abs(change_pct)}%")
    return phrases


def _verb(change: float) -> str:
    return "raises" if change > 0 else "lowers"
