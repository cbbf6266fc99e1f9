import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulie_repro import InputError
from joulie_repro.files import csv_text, guard_formula, replacing, unguard_formula, write_csv

TABLE = pd.DataFrame({"a": [1]})


@given(st.text("'=+-@\t\ra1"))
def test_guarded_text_is_no_formula_and_comes_back_whole(text):
    assert not guard_formula(text).startswith(tuple("=+-@\t\r"))
    assert unguard_formula(guard_formula(text)) == text


def test_a_csv_guards_text_and_headers_but_not_numbers():
    table = pd.DataFrame({"=x": ["=1+1", "<b>$a$</b>", None], "y": [-1.5, 2, 3]})
    assert csv_text(table) == "'=x,y\n'=1+1,-1.5\n<b>$a$</b>,2.0\n,3.0\n"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def write_half():
        with replacing(path) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link.csv").symlink_to("real.csv")
    write_csv(TABLE, tmp_path / "link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "real.csv").read_text() == "a\n1\n"


def test_a_link_to_itself_is_refused(tmp_path):
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    with pytest.raises(InputError, match="cannot write"):
        write_csv(TABLE, tmp_path / "loop.csv")


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(mode=0o600)
    write_csv(TABLE, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", [".", "absent/out.csv", "x" * 300], ids=lambda name: name[:14])
def test_a_place_that_cannot_be_written_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot write"):
        write_csv(TABLE, tmp_path / name)
    assert not list(tmp_path.iterdir())
