"""A user's power model, with each of its functions wrapped in a check of what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.errors import InputError
from joulie_repro.scenario import MODELS
from joulie_repro.sim.models import PowerModel

_SPEEDS, _WATTS, _SHARES = (0.001, 1000.0), (0.0, 1e6), (0.0, 1.0)
_BOUNDS = {
    "cpu_speed": _SPEEDS,
    "gpu_speed": _SPEEDS,
    "cpu_watts": _WATTS,
    "gpu_watts": _WATTS,
    "cpu_held_back": _SHARES,
    "gpu_held_back": _SHARES,
}


def checked(model: object) -> PowerModel:
    if not isinstance(model, PowerModel):
        raise InputError(f"model is {model!r:.60}; give a model's name, or a PowerModel")
    if not isinstance(model.name, str) or model.name in MODELS:
        raise InputError(f"a power model cannot be named {model.name!r:.60}; give it its own name")
    functions: dict[str, Any] = {
        name: _Checked(getattr(model, name), f"{name} of the model {model.name!r}", *bounds)
        for name, bounds in _BOUNDS.items()
    }
    return replace(model, **functions)


@dataclass(frozen=True)
class _Checked:
    function: Callable[..., Any]
    name: str
    low: float
    high: float

    def __call__(self, first: Floats, *others: Any) -> Floats:
        # The engine goes on using the arrays, so the function gets copies that it may change.
        copies = (other.copy() if isinstance(other, np.ndarray) else other for other in others)
        try:
            values = np.asarray(self.function(first.copy(), *copies), dtype=float)
        except Exception as error:
            raise InputError(f"{self.name} raised {type(error).__name__}: {error}") from error
        if values.shape not in ((), first.shape):
            raise InputError(
                f"{self.name} returned the shape {values.shape}; return one value for each of its "
                f"{first.size} inputs"
            )
        if (wrong := values[~((values >= self.low) & (values <= self.high))]).size:
            raise InputError(
                f"{self.name} returned {wrong[0]:g}; it must be from {self.low:g} to {self.high:g}"
            )
        return np.broadcast_to(values, first.shape).copy()
