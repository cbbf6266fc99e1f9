import pandas as pd
import pytest
from bs4 import BeautifulSoup

from joulie_repro.report import page
from joulie_repro.report.changes import Rerun, describe

CLAIMS = {
    "Report": ["h100", "h100", "cpu only"],
    "Claim": ["B saves", "C saves", "B saves"],
    "Saved (%)": [8.2, 10.6, 7.9],
    "Note": ["", "a b", ""],
    "Verdict": ["Holds", "Does not hold", "Holds"],
}


@pytest.fixture
def rerun(monkeypatch):
    def outputs(table):
        shown = []
        monkeypatch.setattr(page, "publish_display_data", lambda d, **_: shown.append({"data": d}))
        if table is not None:
            page.show_table("claims", pd.DataFrame(table), "A caption.")
        return shown

    return lambda old, new: Rerun("a.html", "a", {}, {}, outputs(old), outputs(new))


def moved(rerun):
    return [tuple(row[1:]) for row in rerun.moved.to_numpy()]


def test_the_order_of_rows_and_hidden_digits_are_no_change(rerun):
    same = rerun(CLAIMS, pd.DataFrame(CLAIMS | {"Saved (%)": [8.2001, 10.6, 7.9]})[::-1])
    assert moved(same) == []
    assert "None of the 3 verdicts changed." in describe([same])
    assert "Of 9 table cells, 0 moved." in describe([same])


def test_a_moved_cell_is_named_by_its_row_and_column(rerun):
    changed = rerun(CLAIMS, CLAIMS | {"Saved (%)": [8.2, -1000.0, 7.9], "Verdict": ["Holds"] * 3})
    assert moved(changed) == [
        ("h100, C saves", "Saved (%)", "10.60", "-1,000.00"),
        ("h100, C saves", "Verdict", "Does not hold", "Holds"),
    ]
    assert "1 of the 3 verdicts changed." in describe([changed])


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"Seed": [4], "kWh": [5]}, [("1", "Seed", "1", "4")]),
        ({"Seed": [1, 2], "kWh": [5, 7]}, [("2", "kWh", "(absent)", "7")]),
        ({"Seed": [1], "kWh": [5], "W": [3]}, [("1", "W", "(absent)", "3")]),
        (None, [("1", "kWh", "5", "(absent)")]),
    ],
)
def test_other_rows_columns_and_tables_are_changes(rerun, new, expected):
    assert moved(rerun({"Seed": [1], "kWh": [5]}, new)) == expected


def test_users_text_stays_text(rerun):
    name = "<img src=x> ``` $x$"
    text = describe([rerun({"Name": ["a"], "Value": ["b"]}, {"Name": ["a"], "Value": [name]})])
    assert BeautifulSoup(text, "html.parser").select("td")[-1].text == name


def test_changed_sentences_are_shown_without_their_markup():
    def said(saving):
        text = f"It is a test. On {{term}}`seeds <seed>`, [B](b.md) saves **{saving}%**.\nThe end."
        return [{"data": {"text/markdown": text}}]

    reworded = Rerun("a.html", "a", {}, {}, said(8.2), said(7.5)).reworded
    assert reworded.to_numpy().tolist() == [["On seeds, B saves 8.2%.", "On seeds, B saves 7.5%."]]
