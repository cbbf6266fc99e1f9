from pathlib import Path

import pytest

from joulie_repro.publish import cache
from joulie_repro.publish.notebook import Notebook, hand_out


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"prose": "# Other"}, True),
        ({"code": "2"}, False),
        ({"seeds": "4"}, False),
        ({"log": "other"}, False),
        ({"data": "other"}, False),
        ({"numpy": "3"}, False),
    ],
)
def test_outputs_stay_good_until_an_input_changes(
    tmp_path, monkeypatch, write_notebook, change, kept
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "package")
    cache.PACKAGE.mkdir()

    def state(prose="# Title", code="1", seeds="1" * 5000, log="", data="", numpy="2"):
        Path("log.csv").write_text(log)
        Path("package/hardware.toml").write_text(data)
        cells = [("markdown", prose), ("parameters", "seeds = ''\njobs = 'log.csv'"), ("", code)]
        notebooks = hand_out(
            [Notebook.read(write_notebook(Path("a.ipynb"), cells))], {"seeds": seeds}
        )
        return cache.outputs_of(notebooks, tmp_path, {"numpy": numpy})

    runs = []

    def execute(notebooks, finished):
        for notebook in notebooks:
            runs.append(notebook)
            finished(notebook, [[], [len(runs)]])

    monkeypatch.setattr(cache, "execute", execute)
    assert state() == [[[], [1]]]
    assert state(**change) == [[[], [1 if kept else 2]]]
