"""What a log cannot know of itself, such as the window that was asked for.

A user states it on a line above the log, as `# name=value`. It then stays with the file, and no
command needs an option for it.
"""

import math
import re
from collections.abc import Mapping

from joulie_repro.errors import InputError

EXAMPLES = {
    "starttime": "2026-03-01T00:00:00",
    "endtime": "2026-04-01T00:00:00",
    "gpus_per_node": "gpu:4,big:8",
    "shards_per_gpu": "16",
    "mps_per_gpu": "100",
    "base_speed_per_core": "8",
}
# A spreadsheet may quote the line, and pad it with empty cells.
FACT = re.compile(r'[\s"]*#\s*(\w+)\s*=\s*(.*)')
EVERY = ""

Facts = Mapping[str, str]


def take_facts(lines: list[str], first: int) -> dict[str, str]:
    """The facts above `lines[first]`. Their lines are blanked, so that no reader meets them."""
    facts: dict[str, str] = {}
    for index, line in enumerate(lines[:first]):
        if (match := FACT.match(line)) and match[1].lower() in EXAMPLES:
            name, value = match[1].lower(), match[2].rstrip(' \t,;|"')
            if facts.setdefault(name, value) != value:
                raise InputError(f"line {index + 1} gives {name} a second value; keep one")
            lines[index] = ""
    return facts


def how_to_state(name: str, value: str | None = None) -> str:
    return f"add the line '# {name}={value or EXAMPLES[name]}' at the top of the file"


def misspelt(facts: Facts, name: str) -> InputError:
    return InputError(f"{name} is {facts[name][:60]!r}; write it like {name}={EXAMPLES[name]}")


def numbers_by_name(facts: Facts, name: str) -> dict[str, float]:
    """A fact such as `gpu:4,big:8`, by lower-case name. A number with no name is under EVERY."""
    numbers = {}
    for item in facts[name].split(",") if name in facts else []:
        key, _, text = item.lower().rpartition(":")
        key = key.strip()
        if key in numbers or not re.fullmatch(r"\d+(\.\d+)?", text.strip()):
            raise misspelt(facts, name)
        numbers[key] = float(text)
        if not math.isfinite(numbers[key]):
            raise misspelt(facts, name)
    return numbers
