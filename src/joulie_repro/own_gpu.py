"""`fit_gpu`: a card's scenario table, from its own measurements."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.fitting import GPU_CONSTANTS, fit_gpu_constants, mean_misses, misses, predict
from joulie_repro.hardware import Gpu
from joulie_repro.measurements import read_gpu_caps
from joulie_repro.settings import validated
from joulie_repro.text import one_line

ASSUMED_IDLE_SHARE = 0.15  # of the peak; the measured cards idle at 10 to 21%
CLEAR_DROP = 0.95  # a cap that leaves more of a job's watts than this shows nothing but noise


@dataclass(frozen=True)
class GpuFit:
    """What `fit_gpu` returns."""

    name: str
    """The card's name in a scenario."""
    gpu: Gpu
    """The card's keys."""
    errors: pd.DataFrame
    """For each range of jobs and caps, the mean miss in points of energy and of speed: of this
    fit, on the rows that it was fitted to, and of the default law."""

    def toml(self) -> str:
        """The table `[gpus.NAME]` for a scenario file, with its errors as comments."""
        keys = ("source", "idle_w", "peak_w", "min_cap_w", *GPU_CONSTANTS)
        lines = [f"[gpus.{self.name}]"]
        lines += [f"{key} = {json.dumps(getattr(self.gpu, key))}" for key in keys]
        lines += ["# Mean miss on the fitted rows, in points. The default law's is in brackets."]
        lines += [
            f"#   {row.range}: energy {row.energy:.1f} ({row.default_energy:.1f}), "
            f"speed {row.speed:.1f} ({row.default_speed:.1f}), over {row.rows:,} rows"
            for row in self.errors.itertuples()
        ]
        return "\n".join(lines)


def fit_gpu(
    source: str | Path | pd.DataFrame, gpu: str | None = None, idle_w: float | None = None
) -> GpuFit:
    """Fit the model `measured` to one card, from a CSV file or a DataFrame.

    Each row is one job under one cap. The columns are `peak_w`, the card's highest cap;
    `uncapped_w`, the job's mean watts at that cap; `cap_w`; `power_w`, its mean watts under
    `cap_w`; and `speed`, as a share of its uncapped speed. Watts are for one GPU.

    An optional column `gpu` names each row's card. The argument `gpu` picks one of several cards,
    or names a card that has no name. Without `idle_w`, the idle watts are assumed.
    """
    name, runs = _one_card(read_gpu_caps(source), gpu)
    peak_w, lowest_cap_w = float(runs["peak_w"].iloc[0]), float(runs["cap_w"].min())
    if runs["peak_w"].nunique() > 1:
        raise InputError("the rows differ in peak_w; give one, or name each card in a column gpu")
    if (runs["power_w"] > CLEAR_DROP * runs["uncapped_w"]).all():
        raise InputError("no cap lowered a job's watts; measure a busier job, or a lower cap")

    origin = "fitted to measurements"
    if idle_w is None:
        lowest_w = float(min(lowest_cap_w, runs["power_w"].min(), runs["uncapped_w"].min()))
        idle_w = round(min(ASSUMED_IDLE_SHARE * peak_w, CLEAR_DROP * lowest_w), 2)
        origin += "; idle watts assumed"
    keys = {"source": origin, "idle_w": idle_w, "peak_w": peak_w, "min_cap_w": lowest_cap_w}
    constants = fit_gpu_constants(runs, near=validated(Gpu, keys, f"gpus.{name}"))

    own, default = (mean_misses(misses(runs, *predict(runs, c)), "range") for c in (constants, {}))
    errors = own.join(default[["energy", "speed"]].add_prefix("default_")).reset_index()
    return GpuFit(name, validated(Gpu, keys | constants), errors)


def _one_card(runs: pd.DataFrame, wanted: str | None) -> tuple[str, pd.DataFrame]:
    """The name and the rows of the wanted card, or of the only one."""
    names = runs["gpu"].map(_key)
    cards = list(names.unique())
    if cards == [""]:
        return _key(wanted or "") or "my-gpu", runs
    if "" in cards:
        line = f"{runs.index.name} {names.index[names == ''][0]}"
        raise InputError(f"{line}: gpu is missing; name the card in every row, or in none")
    if wanted is None and len(cards) > 1:
        raise InputError(f"there are {len(cards)} cards; pick one with --gpu: {', '.join(cards)}")
    name = cards[0] if wanted is None else _key(wanted)
    if name not in cards:
        raise InputError(f"no row is for the card {one_line(wanted)!r}; {suggest(name, cards)}")
    return name, runs[names == name]


def _key(name: str) -> str:
    """A card's name as a TOML key that needs no quotes."""
    return re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")
