"""An option in an operator's terms: node groups and watts, and the lines that apply them."""

import json
from collections import defaultdict

from joulie_repro.advice.options import PARTITION, Option
from joulie_repro.hardware import NodeGroup
from joulie_repro.report.wording import listing
from joulie_repro.scenario import Scenario
from joulie_repro.text import one_line

_FULL_CLOCK_KHZ = "$(cat /sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq)"


def gpu_watts(option: Option, cluster: Scenario) -> dict[str, int]:
    """The cap of each GPU, by the name of each node group whose GPUs are capped."""
    return {
        group.name: round(share * cluster.gpus[group.gpu].peak_w)
        for group in cluster.nodes
        if group.gpu
        and (share := option.gpu_share(cluster, group)) < 1
        and option.capped_nodes(cluster, group)
    }


def label(option: Option, cluster: Scenario) -> str:
    """A few words for a table's cell, such as "280 W, 90% clock, sleep"."""
    watts = "/".join(map(str, sorted(set(gpu_watts(option, cluster).values()))))
    parts = {
        f"{watts} W": watts,
        f"{100 * option.cpu_cap:g}% clock": option.cpu_cap < 1,
        f"{_nodes(int(option.is_capped(cluster).sum()))}": option.eco_share < 1,
        "sleep": option.sleep,
    }
    return ", ".join(part for part, applies in parts.items() if applies) or "no cap"


def instruction(option: Option, cluster: Scenario) -> str:
    """The change in words, with its node groups and watts."""
    watts, places = gpu_watts(option, cluster), defaultdict(list)
    for group in _capped_groups(option, cluster):
        changes = [f"cap each GPU at {watts[group.name]} W"] if group.name in watts else []
        if (clock := option.clock(cluster, group)) < 1:
            changes.append(f"lower the CPU clock to {100 * clock:g}%")
        places[listing(changes)].append(_where(option, cluster, group))
    steps = [f"{change} on {listing(nodes)}" for change, nodes in places.items()]
    if option.kind == PARTITION:
        steps.append("keep performance jobs off those nodes")
    if option.sleep:
        steps.append(f"let nodes sleep after {cluster.sleep.after_idle_real_s / 60:g} idle minutes")
    return "; ".join(steps) or "change nothing"


def lines_that_apply(option: Option, cluster: Scenario) -> list[str]:
    """Shell commands and lines of slurm.conf. A user's names appear only in comments."""
    watts, lines = gpu_watts(option, cluster), []
    for group in _capped_groups(option, cluster):
        lines.append(f"# On {_where(option, cluster, group)}, as root, after every boot:")
        if group.gpu and group.name in watts:
            if cluster.gpus[group.gpu].product.startswith("AMD"):
                lines.append(
                    f"# Set each GPU's power cap to {watts[group.name]} W with AMD's tool."
                )
            else:
                lines += ["nvidia-smi -pm 1", f"nvidia-smi -pl {watts[group.name]}"]
        if (clock := option.clock(cluster, group)) < 1:
            lines += [
                f"full={_FULL_CLOCK_KHZ}",
                f"cpupower frequency-set --max $((full * {round(1000 * clock)} / 1000))",
                "# Or give Slurm that figure, in kHz, for each job step: srun --cpu-freq=KHZ",
            ]
    if option.kind == PARTITION:
        lines.append("# Send performance jobs to a Slurm partition that leaves those nodes out.")
    return lines + (_sleep_lines(cluster) if option.sleep else [])


def _sleep_lines(cluster: Scenario) -> list[str]:
    sleep = cluster.sleep
    lines = [
        "# In slurm.conf, with your own programs that switch a node off and on:",
        "SuspendProgram=/etc/slurm/suspend.sh",
        "ResumeProgram=/etc/slurm/resume.sh",
        f"SuspendTime={max(1, round(sleep.after_idle_real_s))}",
        # Slurm marks a node as down if it takes any longer to wake, so leave it room.
        f"ResumeTimeout={min(65_000, max(60, round(2 * sleep.wake_real_s)))}",
    ]
    if sleep.spare_nodes:
        sets = ",".join(f"NODES:{sleep.spare_nodes}" for _ in cluster.families)
        lines.append("# To keep spare nodes awake, put one hardware model's nodes for each NODES:")
        lines.append(f"# SuspendExcNodes={sets}")
    return lines


def _capped_groups(option: Option, cluster: Scenario) -> list[NodeGroup]:
    return [group for group in cluster.nodes if option.capped_nodes(cluster, group)]


def _where(option: Option, cluster: Scenario, group: NodeGroup) -> str:
    count = option.capped_nodes(cluster, group)
    some = "" if count == group.count else f"{count:,} of "
    name = json.dumps(one_line(group.name), ensure_ascii=False)
    return f"{some}the {_nodes(group.count)} of {name}"


def _nodes(count: int) -> str:
    return f"{count:,} node{'' if count == 1 else 's'}"
