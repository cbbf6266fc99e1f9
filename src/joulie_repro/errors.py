"""The error that a user can fix."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and the command line exits 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    choices = list(known)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.7)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
