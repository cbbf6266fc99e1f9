"""A replication of Joulie's power-capping benchmarks, on a vectorized cluster energy simulator."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "simulate": "experiment.api",
    "simulate_in_detail": "experiment.api",
    "Details": "experiment.api",
    "Caps": "sim.policies",
    "State": "sim.policies",
    "PowerModel": "sim.models",
    "compare": "report.effects",
    "load_scenario": "settings",
    "job_table": "experiment.api",
    "read_jobs": "workload.logs",
    "JobLog": "workload.logs",
    "verify": "report.verify",
    "Verification": "report.verify",
    "what_if": "advice.answer",
    "WhatIf": "advice.answer",
    "calibrate": "advice.calibration",
    "fit_meter": "advice.calibration",
    "Calibration": "advice.calibration",
    "fit_gpu": "own_gpu",
    "GpuFit": "own_gpu",
    "budget": "studies.budget",
    "bill": "studies.billing",
    "build": "publish",
    "copy_sources": "publish",
    "BuildError": "publish",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
