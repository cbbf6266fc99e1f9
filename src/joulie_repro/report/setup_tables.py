"""A scenario as the reports print it: inventory, hardware, configuration and policy sizes."""

import pandas as pd

from joulie_repro.experiment.baselines import BASELINES
from joulie_repro.experiment.plan import make_case
from joulie_repro.scenario import Scenario
from joulie_repro.schema import Table
from joulie_repro.sim.as_run import laws as as_run_laws


def inventory(scenario: Scenario) -> pd.DataFrame:
    rows = [
        {
            "Group": group.name,
            "Nodes": group.count,
            "Cores": group.count * group.cores,
            "GPUs": group.count * group.gpus,
            "CPU": group.cpu,
            "Cores each": group.cores,
            "GiB each": group.memory_gib,
            "GPU": group.gpu,
            "GPUs each": group.gpus,
        }
        for group in scenario.nodes
    ]
    total = {
        "Group": "Total",
        "Nodes": scenario.node_count,
        "Cores": scenario.core_count,
        "GPUs": scenario.gpu_count,
    }
    table = pd.DataFrame([*rows, total])
    return table if scenario.gpu_count else table.drop(columns=["GPUs", "GPU", "GPUs each"])


def cpu_parameters(scenario: Scenario) -> pd.DataFrame:
    """The printed curve of each CPU in use, then the one curve that the runs gave them all."""
    cpus = {group.cpu: scenario.cpus[group.cpu] for group in scenario.nodes}
    rows = [(name, c.idle_w, c.peak_w, c.alpha, c.beta, c.source) for name, c in cpus.items()]
    as_run = as_run_laws.CPU_IDLE_W, as_run_laws.CPU_PEAK_W, as_run_laws.ALPHA, as_run_laws.BETA
    rows.append(("any, as run", *as_run, "Joulie's simulator"))
    return pd.DataFrame(rows, columns=["CPU", "Idle (W)", "Peak (W)", "α", "β", "Source"])


def gpu_parameters(scenario: Scenario) -> pd.DataFrame:
    gpus = {group.gpu: scenario.gpus[group.gpu] for group in scenario.nodes if group.gpu}
    return pd.DataFrame(
        {
            "GPU": gpu.product or name,
            "Peak (W)": round(gpu.peak_w),
            "Lowest cap (W)": round(gpu.lowest_cap_w),
            "Eco cap (W)": round(gpu.cap_w(scenario.policy.gpu_eco_cap)),
            "Idle (W)": round(gpu.idle_w),
            "γ": gpu.gamma,
            "As-run idle (W)": round(gpu.as_run_curve[0]),
            "As-run γ": gpu.as_run_curve[1],
            "Powered": name not in scenario.artefacts.unpowered_gpus,
        }
        for name, gpu in gpus.items()
    )


def configuration(scenario: Scenario) -> pd.DataFrame:
    """The run's settings, under the keys that change them."""
    settings = scenario.model_dump(include={"model", "time_scale", "timeout_s"})
    tables = {
        "workload": scenario.generated_workload.model_dump(),
        "policy": scenario.policy.model_dump(),
        "as_run": scenario.artefacts.model_dump(exclude_defaults=True),
    }
    for table, values in tables.items():
        settings |= {f"{table}.{key}": value for key, value in values.items()}
    for key in ("policy.cpu_eco_cap", "policy.gpu_eco_cap"):
        settings[key] = f"{settings[key]:g} ({100 * settings[key]:g}%)"
    return pd.DataFrame({"Key": list(settings), "Value": map(_text, settings.values())})


def policy_sizes(scenario: Scenario) -> pd.DataFrame:
    rows = []
    for baseline in "ABC":
        fewest, most = make_case(scenario, baseline).performance_nodes
        rows.append(
            {
                "Baseline": f"{baseline}: {BASELINES[baseline]}",
                "Performance nodes": fewest,
                "Eco nodes": scenario.node_count - fewest,
                "Performance nodes at most": most,
            }
        )
    return pd.DataFrame(rows)


def parameter_table(parameters: Table) -> pd.DataFrame:
    """Each key of a table of settings, with its value and its meaning."""
    fields = type(parameters).model_fields
    return pd.DataFrame(
        {"Key": key, "Value": _text(value), "Meaning": fields[key].description}
        for key, value in parameters
    )


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
