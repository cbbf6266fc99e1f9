"""Sleep against capping on the `h100` cluster, as it fills and as nodes sleep less deeply."""

from collections.abc import Sequence

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import compare, saving_of
from joulie_repro.report.wording import with_interval
from joulie_repro.settings import Seeds, Settings

GPU_NODES, ASLEEP_W = "nodes.h100-nvl.count", "sleep.asleep_w"
OPTIONS = {"D": "D: sleep", "E": "E: caps", "E+D": "E+D: both"}


def sleep_on_h100(
    key: str, values: Sequence[float], seeds: Seeds, settings: Settings = None
) -> pd.DataFrame:
    """What `compare` gives for A and the `OPTIONS`, indexed by baseline and by a key's values.

    It adds `saved`, an estimate of the energy saved, and the waits in real minutes.
    """
    runs = simulate(
        "h100",
        model="measured",
        seeds=seeds,
        baselines=["A", *OPTIONS],
        settings=settings,
        sweep={key: values},
    )
    table = compare(runs).set_index(["baseline", key])
    return table.assign(
        saved=pd.Series([saving_of(row) for _, row in table.iterrows()], table.index),
        mean_wait_min=table["mean_wait_s"] * table["time_scale"] / 60,
        p95_wait_min=table["p95_wait_s"] * table["time_scale"] / 60,
    )


def saving_table(table: pd.DataFrame, header: str) -> pd.DataFrame:
    """The energy saved, with a row for each swept value under `header`."""
    saved = {f"{name} (%)": table["saved"][key].map(with_interval) for key, name in OPTIONS.items()}
    return pd.DataFrame(saved).rename_axis(header).reset_index()


def wait_table(by_size: pd.DataFrame) -> pd.DataFrame:
    columns = {"GPUs in use (%)": 100 * by_size["gpu_utilisation"]["A"]}
    columns |= {f"Mean, {key}": by_size["mean_wait_min"][key] for key in ("A", *OPTIONS)}
    columns |= {f"95th percentile, {key}": by_size["p95_wait_min"][key] for key in "AD"}
    return pd.DataFrame(columns).rename_axis("GPU nodes").reset_index()
