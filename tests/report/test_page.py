import base64
import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from matplotlib.image import imread
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from joulie_repro.errors import InputError
from joulie_repro.report import page
from joulie_repro.report.figures import style

AWKWARD = '<b>$x$</b> & "*y*" | {doc}`z` [a](b)'


@pytest.fixture
def shown(monkeypatch):
    bundles = []

    def publish(data, metadata=None):
        bundles.append(data | (metadata or {}))

    monkeypatch.setattr(page, "publish_display_data", publish)
    return bundles


def parsed(markup):
    return BeautifulSoup(markup, "html.parser")


def test_say_shows_markdown(shown):
    page.say("It saves $x$.")
    assert shown == [{"text/markdown": "It saves $x$."}]


@given(st.lists(st.sampled_from([*"<>&$*_`#|[](){}\\!-=1. \n\ta", "&amp;", AWKWARD])).map("".join))
def test_literal_text_renders_as_itself(text):
    markdown = MarkdownIt().enable("table").use(dollarmath_plugin).use(myst_role_plugin)
    rendered = parsed(markdown.render(page.literal(text + "x")))
    assert [tag.name for tag in rendered.find_all()] == ["p"]
    assert rendered.p.text == " ".join((text + "x").split())


def test_literal_drops_terminal_control_characters():
    assert page.literal("a\x1bb\u2028c") == "a b c"


def test_table_text_is_rounded_and_aligned(shown):
    table = pd.DataFrame(
        {
            "run": ["A", None],
            "jobs": [2500, 7],
            "kWh": [1234.567, np.nan],
            "change": [-0.001, -1.5],
            "inside": [True, False],
        },
        index=[10, 20],
    )
    page.show_table("runs", table, "Two runs.", digits={"kWh": 1})
    assert shown[0]["text/plain"].splitlines() == [
        "Table runs: Two runs.",
        "run   jobs      kWh  change  inside",
        "A    2,500  1,234.6    0.00  yes",
        "–        7        –   -1.50  no",
    ]
    cells = parsed(shown[0]["text/html"]).select("tbody tr:first-child td")
    assert [cell.text for cell in cells] == ["A", "2,500", "1,234.6", "0.00", "yes"]
    assert ">−1.50<" in shown[0]["text/html"]
    assert shown[0]["text/csv"].splitlines()[1:] == ["A,2500,1234.567,-0.001,yes", ",7,,-1.5,no"]
    assert shown[0]["text/latex"].startswith(r"\begin{tabular}{lrrrl}")
    assert r"A & 2,500 & 1,234.6 & 0.00 & yes \\" in shown[0]["text/latex"]


def test_long_table_is_whole_and_its_csv_is_exact(shown):
    table = pd.DataFrame({"x": np.arange(500) / 7})
    page.show_table("long", table, "Sevenths.", digits=3)
    assert shown[0]["text/plain"].split()[4:] == [f"{x:.3f}" for x in table.x]
    saved = pd.read_csv(io.StringIO(shown[0]["text/csv"]))
    np.testing.assert_allclose(saved.x, table.x, rtol=1e-15)


def test_empty_table_keeps_its_header(shown):
    page.show_table("none", pd.DataFrame({"x": []}), "Nothing.")
    assert shown[0]["text/plain"] == "Table none: Nothing.\nx"


def test_users_text_stays_text_in_a_table(shown):
    page.show_table("names", pd.DataFrame({AWKWARD: [AWKWARD, "=1+1"]}), AWKWARD)
    markup = parsed(shown[0]["text/html"])
    assert markup.p.text == markup.th.text == markup.td.text == AWKWARD
    assert "mathjax_ignore" in markup.div["class"]
    assert r"$<$b$>$\$x\$" in shown[0]["text/latex"]
    assert shown[0]["text/csv"].endswith("'=1+1\n")


def test_a_figure_is_opaque_captioned_and_the_same_every_time(shown):
    for _ in range(2):
        figure = Figure(figsize=(3, 2), facecolor="none", layout="constrained")
        figure.subplots().plot([0, 1])
        page.show_figure("line", figure, AWKWARD)
    image, caption = shown[:2]
    assert shown[2:] == [image, caption]
    assert (imread(io.BytesIO(base64.b64decode(image["image/png"])))[0, 0] == 1).all()
    assert b"/Type3" not in base64.b64decode(image[page.RESULT_KEY]["pdf"])
    assert parsed(caption["text/html"]).text == AWKWARD
    assert caption["text/plain"] == f"Figure line: {AWKWARD}"


def test_the_style_keeps_names_as_text_and_leaves_the_users_settings_alone(shown):
    before = dict(matplotlib.rcParams)
    figure, (axes,) = style.panels()
    for baseline in "ABCDE":
        axes.plot([0, 1], **style.point_style(baseline) | {"label": f"{baseline} costs $x^$ or so"})
    axes.set(title="$x^$")
    style.legend_below(figure)
    page.show_figure("lines", figure, "")
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/Type3" not in pdf.getvalue()
    assert figure.legends[0].get_window_extent().width <= figure.bbox.width
    assert dict(matplotlib.rcParams) | {"backend": 0} == before | {"backend": 0}


def test_a_name_must_suit_a_file():
    with pytest.raises(ValueError, match="use letters"):
        page.show_table("a/b", pd.DataFrame({"x": [1]}), "")


def test_only_declared_parameters_pass():
    declared = 'seeds = "1-3"  # like 4,9\nsettings: str = "a=1"'
    page.check_parameters({"In": [""]})
    page.check_parameters({"In": ["", declared, "check"]})
    with pytest.raises(InputError, match="'seedz'; did you mean 'seeds'"):
        page.check_parameters({"In": ["", declared, "# Parameters\nseedz = 4", "check"]})


@pytest.mark.parametrize(
    ("default", "given", "received"),
    [
        ('"0.6"', [0.6, 0.8], "0.6,0.8"),
        ('"1-3"', 4, "4"),
        ('""', {"a.b": 1, "c": "d"}, "a.b=1,c=d"),
        ('""', None, None),
        ("None", [1, 2], [1, 2]),
    ],
)
def test_a_list_works_wherever_text_holds_several_values(default, given, received):
    namespace = {"In": ["", f"x = {default}", f"# Parameters\nx = {given!r}", "check"], "x": given}
    page.check_parameters(namespace)
    assert namespace["x"] == received
