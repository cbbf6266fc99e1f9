import pytest
from support import DATA, reference_file

from joulie_repro.errors import InputError
from joulie_repro.studies.slurm_conf import expand_hosts, read_slurm_conf


@pytest.fixture
def read_conf(tmp_path):
    def read(*lines):
        path = tmp_path / "slurm.conf"
        path.write_text("\n".join(lines), encoding="utf-8")
        return read_slurm_conf(path)

    return read


def test_the_public_sample_has_217_nodes():
    conf = read_slurm_conf(reference_file("logs/slurm.conf"))
    assert len(conf.nodes) == 217
    assert conf.nodes["cores"].sum() == 89 * 32 + 128 * 40
    assert conf.nodes["gpus"].sum() == 20
    assert len(conf.partition_nodes(conf.default_partition)) == 215
    assert conf.mode == "sum"


def test_host_lists():
    assert expand_hosts("lx[15,18,32-33],login") == ["lx15", "lx18", "lx32", "lx33", "login"]
    assert expand_hosts("n[8-10]") == ["n8", "n9", "n10"]
    blades = expand_hosts("rack[0-63]_blade[00-41]")
    assert (len(blades), blades[0], blades[-1]) == (64 * 42, "rack0_blade00", "rack63_blade41")


def test_defaults_accumulate_and_affect_only_later_lines(read_conf):
    conf = read_conf(
        "NodeName=first",
        "nodename=default SocketsPerBoard=2 CoresPerSocket=4  # not CPUs=99",
        "NodeName=DEFAULT RealMemory=2048",
        "NodeName=Second Boards=2 \\",
        "    THREADSPERCORE = 2",
        "NodeName=third CPUs=2 Gres=gpu:a100:2(S:0,1),gpu:t4,mps:400",
    )
    assert conf.nodes["cores"].to_dict() == {"first": 1, "Second": 32, "third": 2}
    assert conf.nodes["memory_gib"].dropna().to_dict() == {"Second": 2, "third": 2}
    assert conf.nodes["gpus"].tolist() == [0, 0, 3]


def test_partitions_and_their_nodes(read_conf):
    conf = read_conf(
        "NodeName=a[1-2] Feature=old,ib",
        "NodeName=b[1-3]",
        "NodeSet=slow Feature=old",
        "PartitionName=all Nodes=ALL",
        'PartitionName=DEFAULT TRESBillingWeights="CPU=2, Mem=1G"',
        "PartitionName=some Nodes=slow,b3,a1 Default=YES",
        "PartitionName=wrong Nodes=c1",
    )
    assert conf.default_partition == "some"
    assert conf.partitions["all"].weights == ""
    assert conf.partitions["some"].weights == "CPU=2, Mem=1G"
    assert len(conf.partition_nodes("all")) == 5
    assert conf.partition_nodes("some").index.tolist() == ["a1", "a2", "b3"]
    with pytest.raises(InputError, match="lists 'c1'"):
        conf.partition_nodes("wrong")


@pytest.mark.parametrize(
    ("flags", "mode"),
    [
        ("NO_NORMAL_TRES", "sum"),
        ("NO_FAIR_TREE,Max_Tres", "max_tres"),
        ("MAX_TRES,MAX_TRES_GRES", "max_tres_gres"),
    ],
)
def test_priority_flags_give_the_mode(flags, mode, read_conf):
    assert read_conf(f"PriorityFlags={flags}").mode == mode


def test_an_included_file_is_read_in_its_place(read_conf, tmp_path):
    (tmp_path / "nodes.conf").write_text("NodeName=n[1-2]")
    conf = read_conf("NodeName=DEFAULT CPUs=4", "Include nodes.conf")
    assert conf.nodes["cores"].tolist() == [4, 4]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["# nothing"], "no NodeName"),
        (["", "NodeName=n[1-999999999999]"], "line 2: .*past the limit"),
        (["NodeName=r[1-9999]n[1-9999]"], "past the limit"),
        (["NodeName=a[1-30000]", "NodeName=b[1-30000]"], "past the limit"),
        (['NodeName="n1 CPUs=4"'], "the name alone"),
        (["NodeName=n[9-1]"], "not a range"),
        (["NodeName=n[1-2"], "not a host list"),
        (["NodeName=n[1-2]", "NodeName=n2"], "defined twice"),
        (["NodeName=n RealMemory=64G"], "whole number"),
        (["PriorityFlags=NO_FAIR_TREE, MAX_TRES"], "'MAX_TRES' is not Key=Value"),
        (["PartitionName=p TRESBillingWeight=CPU=2"], "put TRESBillingWeights"),
        (["Include slurm.conf"], "includes itself"),
        (["Include absent.conf"], "line 1: cannot read the included file .*copy it into"),
        (["PriorityFlags=MAX_TRES PartitionName=p"], "not first on its line"),
        (["NodeName=n Gres=gpu:a100:"], "write it like gpu:a100:4"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(lines, cause, read_conf):
    with pytest.raises(InputError, match=cause):
        read_conf(*lines)


def test_future_nodes_are_not_there_yet(read_conf):
    assert len(read_slurm_conf(DATA / "faults" / "future-nodes.conf").nodes) == 6
    conf = read_conf("NodeName=a", "NodeName=b State=future", "PartitionName=p Nodes=a,b")
    assert conf.partition_nodes("p").index.tolist() == ["a"]


def test_cores_kept_for_the_system_are_not_counted():
    assert read_slurm_conf(DATA / "faults" / "core-spec.conf").nodes["cores"].item() == 12


def test_cpus_that_slurm_overrules_are_named(read_conf):
    with pytest.warns(UserWarning, match="CPUs=10 does not match .* Slurm counts 16"):
        assert (
            read_conf("NodeName=n CPUs=10 Sockets=2 CoresPerSocket=8").nodes["cores"].item() == 16
        )


def test_includes_may_name_the_cluster_or_several_files(read_conf, tmp_path):
    (tmp_path / "d[1]").mkdir()
    for name in ("demo", "x1", "x2"):
        (tmp_path / "d[1]" / f"{name}.conf").write_bytes(
            b"NodeName=%b # gr\xf6\xdf" % name.encode()
        )
    conf = read_conf("ClusterName=Demo", "Include d[1]/%c.conf", "Include d[1]/x*.conf")
    assert conf.nodes.index.tolist() == ["demo", "x1", "x2"]
    assert [path.stem for path in conf.files] == ["slurm", "demo", "x1", "x2"]
