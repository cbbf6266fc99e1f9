import numpy as np
import pytest
from support import cluster, node, write_scenario

from joulie_repro import InputError, load_scenario
from joulie_repro.settings import BUILT_IN, parse_seeds, parse_settings


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_loaded_scenario_loads_again_unchanged(name):
    scenario = load_scenario(name)
    assert load_scenario(scenario) == scenario
    assert load_scenario(scenario.model_dump()) == scenario


def test_a_file_needs_only_its_nodes(tmp_path):
    scenario = load_scenario(write_scenario(tmp_path / "mine.toml"))
    assert (scenario.name, scenario.model, scenario.time_scale) == ("mine", "measured", 1)


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    path = write_scenario(tmp_path / "mine.toml")
    clean = load_scenario(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_scenario(path) == clean


def test_settings_reach_tables_groups_and_hardware():
    changes = "policy.gpu_eco_cap=.5, nodes.h100-nvl.count=8, gpus.h100-nvl.idle_w=70"
    scenario = load_scenario("h100", f"{changes}, as_run.tick_s=none")
    assert scenario.policy.gpu_eco_cap == 0.5
    assert scenario.gpu_count == 64
    assert (scenario.gpus["h100-nvl"].idle_w, scenario.gpus["h100-nvl"].peak_w) == (70, 400)
    assert scenario.as_run.tick_s is None


def test_settings_change_neither_their_source_nor_the_next_load():
    source = cluster()
    load_scenario(source, {"nodes.node.count": np.int64(5), "gpus.h100-nvl.idle_w": 1})
    assert source == cluster()
    assert load_scenario("h100").gpus["h100-nvl"].idle_w == 80


def test_a_group_with_a_dot_in_its_name_can_be_set():
    scenario = load_scenario(cluster(node("m5.large")), "nodes.m5.large.count=4")
    assert scenario.node_count == 4


def test_commas_inside_lists_and_quotes_do_not_split_settings():
    parsed = parse_settings('a=["x", "y"], b="p, q", c=True, d=plain, e={ f = 1, g = 2 }')
    assert parsed == {"a": ["x", "y"], "b": "p, q", "c": True, "d": "plain", "e": {"f": 1, "g": 2}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("policy.gpu_eco_caps=0.5", "did you mean 'gpu_eco_cap'"),
        ("policy.gpu_eco_caps=none", "did you mean 'gpu_eco_cap'"),
        ("policy.gpu_eco_cap=65", "for 65%, write 0.65"),
        ("policy.gpu_eco_cap=0,65", "cannot read the setting '65'"),
        ("policy.gpu_eco_cap=nan", "finite"),
        ("policy.queue_min_nodes=30", "above queue_max_nodes"),
        ("workload.jobs=0", "workload.jobs = 0"),
        ("workload.jobs=true", "valid integer"),
        ("model=asrun", "'as-run'"),
        ("model.name=x", "model is a value"),
        ("nodes.count=3", "nodes.NAME.count"),
        ("nodes.h100nvl.count=3", "did you mean 'h100-nvl'"),
        ("nodes.h100-nvl.count=50000", "past the limit"),
        ("nodes.h100-nvl.gpu=h100nvl", "did you mean 'h100-nvl'"),
        ("nodes.h100-nvl.gpus=0", "both gpu"),
        ("nodes.h100-nvl.name=cpu-highcore", "2 node groups are named"),
        ("gpus.h100-nvl.idle_w=300", "idle_w < min_cap_w"),
        ("cpus.mine.idle_w=100", "cpus.mine.peak_w is missing"),
        ("as_run.tick_s=none, as_run.api_calls_per_s=5", "needs tick_s"),
    ],
)
def test_a_bad_setting_names_its_cause(settings, message):
    with pytest.raises(InputError, match=message):
        load_scenario("h100", settings)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "nodes is missing"),
        (b"nodes = [", "not valid TOML"),
        (b"nodes = 3", "valid list"),
        ('name = "x"'.encode("utf-16"), "save it as UTF-8"),
        (b"#" * 9 * 2**20, "past the limit"),
    ],
    ids=["empty", "unclosed", "not a list", "utf-16", "huge"],
)
def test_a_bad_file_names_its_cause(tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_scenario(tmp_path / "bad.toml")


def test_seeds_keep_their_order_and_lose_their_repeats():
    assert parse_seeds("9, 4,2-5") == [9, 4, 2, 3, 5]
    assert parse_seeds(np.arange(2)) == parse_seeds(range(2)) == [0, 1]
    assert parse_seeds(7) == [7]


@pytest.mark.parametrize(
    "seeds", ["", "3-1", "-1", "1.5", "1..3", 2**63, [], [0.5], "1-99999999999", range(10**12)]
)
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(InputError, match="seed"):
        parse_seeds(seeds)
