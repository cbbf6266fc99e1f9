import pytest

from joulie_repro.workload.logs import read_jobs


@pytest.fixture
def read_text(tmp_path):
    """Read lines as a job file, whose name gives no hint of the format."""

    def read(*lines):
        path = tmp_path / "jobs"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="")
        return read_jobs(path)

    return read
