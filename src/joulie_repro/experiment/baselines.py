"""A baseline is a policy, with or without sleep. This module reads their names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from joulie_repro.errors import InputError, suggest
from joulie_repro.experiment.own_policy import CheckedPolicy
from joulie_repro.sim import policies
from joulie_repro.sim.policies import Caps, Policy, State

Policies = Mapping[str, Callable[[State], Caps]]

BASELINES = {
    "A": "no controller",
    "B": "static partition",
    "C": "queue-aware partition",
    "D": "pack and sleep",
    "E": "every node capped",
}
NO_CAPS = Policy("A", policies.no_caps)
_BUILT_IN = {
    "A": NO_CAPS,
    "B": Policy("B", policies.static_partition),
    "C": Policy("C", policies.queue_aware),
    "D": NO_CAPS,
    "E": Policy("E", policies.cap_every_node),
}


@dataclass(frozen=True)
class Baseline:
    name: str
    policy: Policy
    sleeps: bool

    @property
    def is_built_in(self) -> bool:
        return self.policy.name in _BUILT_IN


def parse_baselines(names: str | Iterable[str], own: Policies | None = None) -> list[Baseline]:
    """The named baselines, and then each of the user's policies that they do not mention."""
    known = _BUILT_IN | _own_policies({} if own is None else own)
    listed = names.split(",") if isinstance(names, str) else names
    named = [_baseline(name.strip(), known) for name in listed if name.strip()]
    mentioned = {baseline.policy.name for baseline in named}
    named += [_baseline(name, known) for name in own or {} if name not in mentioned]
    if not named:
        raise InputError(f"no baseline was given; choose from {', '.join(known)}")
    return list({baseline.name: baseline for baseline in named}.values())


def _baseline(text: str, known: Mapping[str, Policy]) -> Baseline:
    """A policy's name, which "+D" may follow."""
    adds_sleep = text.upper().endswith("+D")
    name = text[: -len("+D")].strip() if adds_sleep else text
    name = name if name in known else name.upper()
    if name not in known:
        raise InputError(f"unknown baseline {text!r}; {suggest(text, known)}")
    return Baseline(f"{name}+D" if adds_sleep else name, known[name], adds_sleep or name == "D")


def _own_policies(own: Policies) -> dict[str, Policy]:
    if not isinstance(own, Mapping):
        raise InputError('policies must give each function a name, like {"by-day": cap_by_day}')
    for name, function in own.items():
        if not callable(function):
            raise InputError(f"the policy {name!r} is not a function from a state to Caps")
        is_plain = isinstance(name, str) and name and name == name.strip() and "," not in name
        if not is_plain or name.upper() in _BUILT_IN or name.upper().endswith("+D"):
            raise InputError(
                f"a policy cannot be named {name!r}; give it a name other than "
                f"{', '.join(_BUILT_IN)}, with no comma and no +D"
            )
    return {name: Policy(name, CheckedPolicy(name, function)) for name, function in own.items()}
