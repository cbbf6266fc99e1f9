import pytest

from joulie_repro.errors import InputError
from joulie_repro.publish.swap import swap_in


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_only_the_last_books_files_are_replaced_or_removed(tmp_path):
    html = tmp_path / "html"
    swap_in(fill(tmp_path / "old", {"index": "old", "a/gone": "old", "b/gone": "old"}), html)
    fill(html, {"notes": "mine", "a/notes": "mine"})
    swap_in(fill(tmp_path / "new", {"index": "new"}), html)
    assert contents(html) == {"index": "new", "notes": "mine", "a/notes": "mine"}
    assert not (html / "b").exists()


@pytest.mark.parametrize("obstacle", ["a/page", "a", "a/page/inside"])
def test_a_file_in_the_way_stops_the_swap_before_it_starts(tmp_path, obstacle):
    html = tmp_path / "html"
    swap_in(fill(tmp_path / "old", {"index": "old"}), html)
    fill(html, {obstacle: "mine"})
    with pytest.raises(InputError, match="in the way"):
        swap_in(fill(tmp_path / "new", {"index": "new", "a/page": "new"}), html)
    assert contents(html) == {"index": "old", obstacle: "mine"}
