"""What several test files share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
# Other people's logs and Joulie's own workloads are not ours to ship.
REFERENCE_DATA = ROOT.parent / "shared" / "data"


def reference_file(name):
    """A file of the reference data. The test skips where that is absent."""
    path = REFERENCE_DATA / name
    if not path.exists():
        pytest.skip(f"needs the reference file {name}")
    return path
