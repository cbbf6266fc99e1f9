"""The command `fit-gpu`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def fit_gpu(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE", help="A CSV file with peak_w, uncapped_w, cap_w, power_w and speed."
        ),
    ],
    gpu: Annotated[
        str | None,
        Option(metavar="NAME", help="Picks a card from the column gpu, or names the only card."),
    ] = None,
    idle_w: Annotated[
        float | None,
        Option(metavar="WATTS", help="The idle watts.", show_default="15% of the peak"),
    ] = None,
) -> None:
    """Fit a GPU to measurements under power caps, and print its table for a scenario."""
    from joulie_repro import own_gpu

    print(own_gpu.fit_gpu(file, gpu, idle_w).toml())
