"""A user's policy, wrapped in a check of what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.errors import InputError
from joulie_repro.sim.policies import Caps, State

LOWEST_CAP = 0.05


@dataclass(frozen=True)
class CheckedPolicy:
    name: str
    function: Callable[[State], Caps]

    def __call__(self, state: State) -> Caps:
        for value in (*vars(state).values(), *vars(state.settings).values()):
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        try:
            caps = self.function(state)
        except Exception as error:
            raise self._error(f"raised {type(error).__name__}: {error}") from error
        if not isinstance(caps, Caps):
            raise self._error(f"returned {type(caps).__name__}; return Caps(cpu, gpu, eco)")

        cpu, gpu, eco = (self._numbers(caps, field, state) for field in ("cpu", "gpu", "eco"))
        for field, cap in (("cpu", cpu), ("gpu", gpu)):
            if (impossible := cap[~((cap >= LOWEST_CAP) & (cap <= 1))]).size:
                raise self._error(
                    f"returned the {field} cap {impossible[0]:g}; a cap is a share of the full "
                    f"clock or of the peak watts, from {LOWEST_CAP} to 1"
                )
        if (unclear := eco[(eco != 0) & (eco != 1)]).size:
            raise self._error(f"returned eco = {unclear[0]:g}; it must be True or False")
        return Caps(cpu, gpu, eco == 1)

    def _numbers(self, caps: Caps, field: str, state: State) -> Floats:
        value = getattr(caps, field)
        try:
            numbers = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise self._error(f"returned {field} = {value!r:.40}; give numbers") from None
        try:
            return np.broadcast_to(numbers, state.rank.shape)
        except ValueError:
            raise self._error(
                f"returned {field} with the shape {numbers.shape}, which does not broadcast to "
                f"[run, node] = {state.rank.shape}; give a value for each run as values[:, None]"
            ) from None

    def _error(self, problem: str) -> InputError:
        return InputError(f"the policy {self.name!r} {problem}")
