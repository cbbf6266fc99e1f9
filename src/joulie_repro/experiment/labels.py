"""Putting the batches' tables in order, under the columns that name a run."""

from typing import Any

import numpy as np

from joulie_repro.arrays import Columns, Ints
from joulie_repro.experiment.plan import Plan
from joulie_repro.experiment.tables import join
from joulie_repro.experiment.task import Task
from joulie_repro.scenario import Scenario
from joulie_repro.sim.ragged import ranges


def label_tables(
    plan: Plan, case_numbers: list[int], tasks: list[Task], results: list[dict[str, Columns]]
) -> dict[str, Columns]:
    """Each table whole, by variant, baseline, seed and repeat."""
    shape = len(plan.variants), len(plan.baselines), len(plan.seeds), plan.repeats
    variant, baseline, seed, repeat = np.indices(shape).reshape(len(shape), -1)
    names = {key: _column(values)[variant] for key, values in _variant_names(plan).items()}
    names |= {
        "baseline": _column([baseline.name for baseline in plan.baselines])[baseline],
        "seed": np.array(plan.seeds, dtype=np.int64)[seed],
        "repeat": repeat,
    }

    # Which of the simulated runs, counted through the tasks, answers each requested one.
    position_of = {run: index for index, run in enumerate(r for task in tasks for r in task.runs)}
    case = np.reshape(case_numbers, shape[:2])[variant, baseline]
    wanted = zip(names["seed"].tolist(), case.tolist(), repeat.tolist(), strict=True)
    simulated = np.array([position_of[run] for run in wanted])  # type: ignore[index]
    first_run = np.cumsum([0] + [len(task.runs) for task in tasks])

    scenarios = [variant.scenario for variant in plan.variants]
    tables = {}
    for table in results[0]:
        parts = [result[table] for result in results]
        columns = join(parts)
        run = columns.pop("run") + first_run[:-1].repeat([part["run"].size for part in parts])
        rows, requested = _rows_of(run, simulated)
        columns = {key: values[rows] for key, values in columns.items()}
        if table == "runs":
            columns |= _run_extras(columns, scenarios, variant)
        if "node" in columns:
            columns |= _node_names(columns["node"], scenarios, variant[requested])
        tables[table] = {key: names[key][requested] for key in names} | columns
    return tables


def _variant_names(plan: Plan) -> dict[str, list[Any]]:
    variants, own = plan.variants, plan.own_model
    names: dict[str, list[Any]] = {
        "scenario": [variant.scenario.name for variant in variants],
        "model": [own.name if own else variant.scenario.model for variant in variants],
    }
    return names | {key: [variant.swept[key] for variant in variants] for key in variants[0].swept}


def _column(values: list[Any]) -> Any:
    """An array of swept values. A list, a table or an unset key is shown as text."""
    plain = [v.item() if isinstance(v, np.generic) else v for v in values]
    plain = [v if isinstance(v, bool | int | float | str) else str(v) for v in plain]
    types = set(map(type, plain))
    return np.array(plain, dtype=None if types == {bool} or types <= {int, float} else object)


def _rows_of(run: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The rows of each wanted run in turn, and for each row its place in `wanted`."""
    order = run.argsort(kind="stable")
    first = run[order].searchsorted(wanted)
    count = run[order].searchsorted(wanted, side="right") - first
    return order[ranges(first, count)], np.arange(wanted.size).repeat(count)


def _run_extras(runs: dict[str, Any], scenarios: list[Scenario], variant: Ints) -> dict[str, Any]:
    def each(values: list[float | None]) -> Any:
        return np.array(values, dtype=float)[variant]

    extras = {"completed": ~(runs["wall_s"] > each([s.timeout_s for s in scenarios]))}
    extras["time_scale"] = each([s.time_scale for s in scenarios])
    facility_kwh = runs["energy_kwh"] * each([s.site.pue for s in scenarios])
    rates = {
        "cost": each([s.site.price_per_kwh for s in scenarios]),
        "co2_kg": each([s.site.co2_kg_per_kwh for s in scenarios]),
    }
    return extras | {key: facility_kwh * rate for key, rate in rates.items() if (rate >= 0).any()}


def _node_names(node: Ints, scenarios: list[Scenario], variant: Ints) -> dict[str, Any]:
    groups = [group for scenario in scenarios for group in scenario.nodes]
    first_node = np.cumsum([0] + [scenario.node_count for scenario in scenarios])
    group_ends = np.cumsum([group.count for group in groups])
    position = group_ends.searchsorted(first_node[variant] + node, side="right")
    return {
        "group": _column([group.name for group in groups])[position],
        "family": _column([group.family for group in groups])[position],
    }
