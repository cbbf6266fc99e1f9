import pytest

from joulie_repro import compare, simulate
from joulie_repro.report.ablation import FACTORS, Ablation, binding_caps
from joulie_repro.report.effects import paired_change

REPEATS = 8
ROUNDING = 0.1  # the expected changes and spreads have one decimal
BOTH = "idle_discount and stale_load"
# Means of 400 repeats by another implementation: A's kWh, B's change and its spread in points.
WITHOUT = {
    "h100": {
        "nothing": (169.7, -9.8, 1.5),
        "idle_discount": (169.7, -4.2, 1.5),
        "stale_load": (149.7, -6.4, 0.0),
        BOTH: (149.7, -0.2, 0.0),
    },
    "heterogeneous": {"nothing": (58.9, -6.9, 1.2), BOTH: (55.5, 0.1, 0.5)},
    "cpu-only": {
        "nothing": (22.9, -8.0, 3.2),
        "phantom_load_per_pod": (13.1, -0.5, 0.5),
        "api_calls_per_s": (7.2, -1.5, 0.5),
    },
}


@pytest.mark.parametrize("experiment", WITHOUT)
def test_switching_artefacts_off(experiment):
    table = Ablation(experiment, "1-3", REPEATS).one_by_one().set_index("Switched off")
    for label, (kwh, change_pct, spread) in WITHOUT[experiment].items():
        row = table.loc[label]
        assert row["A (kWh)"] == pytest.approx(kwh, rel=0.02), label
        assert row["B against A (%)"] == pytest.approx(change_pct, abs=spread + ROUNDING), label


@pytest.mark.parametrize(
    ("experiment", "model", "kwh", "change_pct", "spread"),
    [
        ("h100", "documented", 183.6, 14.2, 0.7),
        ("h100", "power-limit", 183.6, 0.0, 0.0),
        ("heterogeneous", "documented", 106.3, 8.7, 3.9),
        ("heterogeneous", "power-limit", 106.3, 0.2, 0.3),
        ("cpu-only", "documented", 11.3, -1.2, 0.6),
    ],
)
def test_the_other_models(experiment, model, kwh, change_pct, spread):
    changes = compare(
        simulate(experiment, model=model, repeats=REPEATS, baselines="A,B"), window="own"
    )
    assert changes.loc[0, "energy_kwh"] == pytest.approx(kwh, rel=0.01)
    assert changes.loc[1, "energy_change_pct"] == pytest.approx(change_pct, abs=spread + ROUNDING)


def test_the_waterfall_leads_from_the_replicated_saving_to_that_without_artefacts():
    def saving_pct(**settings):
        return -paired_change(simulate("heterogeneous", settings=settings), "B").value

    steps = Ablation("heterogeneous", "1-3", repeats=1).waterfall()
    assert steps["replicated"] == pytest.approx(saving_pct())
    assert steps["remains"] == pytest.approx(saving_pct(as_run={}))
    assert steps[list(FACTORS)].sum() == pytest.approx(steps["replicated"] - steps["remains"])


def test_on_h100_a_cap_hardly_ever_binds_except_by_the_printed_formula():
    share_pct = binding_caps(["h100"], "1-3").loc["h100"]
    assert share_pct[["as-run", "power-limit"]].max() < 1
    assert share_pct["documented"] > 10
