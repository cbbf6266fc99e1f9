import pandas as pd
import pytest
from support import DATA

from joulie_repro.errors import InputError
from joulie_repro.studies.billing import MODES, account_summary, bill

FAULTS = DATA / "faults"
CONF = """
PriorityFlags=MAX_TRES
NodeName=n[1-4] CPUs=16 RealMemory=65536 Gres=gpu:2
PartitionName=old Nodes=n[1-2] TRESBillingWeights="CPU=1.0,Mem=0.25G" Default=YES
PartitionName=new Nodes=n3 TRESBillingWeights="CPU=2.5"
PartitionName=plain Nodes=n4
"""


def jobs(**columns):
    return pd.DataFrame({"submit_s": 0, "cores": 1, "cpu_s": 3600} | columns)


@pytest.fixture
def conf(tmp_path):
    path = tmp_path / "slurm.conf"
    path.write_text(CONF)
    return path


@pytest.mark.parametrize(
    ("weights", "cores", "memory_gib", "gpus", "by_mode"),
    [
        ("CPU=1.0,Mem=0.25G", 1, 60, 0, [16, 15, 15]),
        ("CPU=1.0,Mem=0.25G", 16, 1, 0, [16.25, 16, 16]),
        ("CPU=1.0,Mem=0.25G", 16, 60, 0, [31, 16, 16]),
        ("CPU=1.0,Mem=0.25G,GRES/gpu=2.0", 1, 8, 1, [5, 2, 4]),
        ("Mem=0.25", 1, 8, 0, [2048] * 3),
        ("mem=.25g", 1, 8, 0, [2] * 3),
        ("Mem=2.5e-1GB", 1, 8, 0, [2] * 3),
        ("Mem=1K,Billing=9", 1, 1, 0, [1024] * 3),
        ("GRES/gpu=3", 4, 8, 0, [0] * 3),
        (None, 4, 8, 1, [4] * 3),
    ],
)
def test_billing_in_each_mode(weights, cores, memory_gib, gpus, by_mode):
    job = jobs(cores=[cores], memory_gib=memory_gib, gpus=gpus)
    assert [bill(job, weights=weights, mode=mode)["billing"][0] for mode in MODES] == by_mode


def test_typed_gpus_and_licences_come_from_a_sacct_log(tmp_path):
    log = tmp_path / "log"
    log.write_text(
        "JobID|Submit|Elapsed|AllocTRES\n"
        "7|2026-01-05T09:00:00|01:00:00|cpu=4,gres/gpu:a100=2,license/matlab=1,node=2\n"
    )
    weights = "CPU=1,Node=3,GRES/gpu=1,GRES/gpu:A100=5,GRES/gpu:v100=9,License/matlab=100"
    with pytest.warns(UserWarning, match="the weight of gres/gpu:v100 has no effect"):
        billing = [bill(log, weights=weights, mode=mode)["billing"][0] for mode in MODES]
    assert billing == [4 + 6 + 2 + 10 + 100, 10 + 100, 6 + 2 + 10 + 100]


def test_slurm_stores_a_whole_number_but_the_hours_keep_the_fraction():
    billed = bill(jobs(cores=[3], gpus=1, gpu_s=7200), weights="CPU=1.25")
    assert billed.loc[0, ["billing", "billing_stored", "billing_hours"]].tolist() == [3.75, 3, 7.5]


def test_each_job_is_billed_by_its_partition_unless_weights_are_given(conf):
    log = jobs(partition=["new", "old", "plain", None], cores=2, memory_gib=40)
    assert bill(log, conf=conf)["billing"].tolist() == [5, 10, 2, 10]
    assert bill(log, conf=conf, mode="SUM")["billing"].tolist() == [5, 12, 2, 12]
    assert bill(log, conf=conf, weights="CPU=3,Mem=0.1G")["billing"].tolist() == [6] * 4


def test_a_partition_is_never_guessed(conf):
    with pytest.raises(InputError, match="lacks the log's partitions 'gone'"):
        bill(jobs(partition=["gone"]), conf=conf)
    conf.write_text(CONF.replace("Default=YES", ""))
    with pytest.raises(InputError, match="no default"):
        bill(jobs(cores=[1]), conf=conf)


def test_dominant_shares_are_of_the_whole_cluster(conf):
    billed = bill(jobs(cores=[16, 1, 1], memory_gib=[8, 128, 8], gpus=[0, 0, 1]), conf=conf)
    assert billed["dominant_resource"].tolist() == ["cores", "memory_gib", "gpus"]
    assert billed["dominant_share"].tolist() == [16 / 64, 128 / 256, 1 / 8]


def test_the_account_summary_loses_no_job():
    billed = bill(jobs(account=["a", "b", "a", None], cores=[1, 5, 2, 2]), weights="CPU=2")
    assert account_summary(billed).to_dict("list") == {
        "account": ["b", "a", "(none)"],
        "jobs": [1, 2, 1],
        "core_hours": [5, 3, 2],
        "gpu_hours": [0, 0, 0],
        "billing_hours": [10, 6, 4],
        "share": [0.5, 0.3, 0.2],
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": "GPU=2"}, "gres/gpu"),
        ({"weights": "CPU=0,5"}, "cannot read the billing weight '5'"),
        ({"weights": "CPU=2x"}, "cannot read"),
        ({"weights": "Mem=1e999"}, "too large"),
        ({"weights": f"CPU={10**20}"}, "too large"),
        ({"weights": "Node=1"}, "lacks some jobs' nodes"),
        ({"mode": "max-tres"}, "did you mean 'max_tres'"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        bill(jobs(cores=[1]), **options)


def test_the_last_of_two_weights_counts():
    with pytest.warns(UserWarning, match="two billing weights"):
        assert bill(jobs(cores=[1]), weights="CPU=1,cpu=2")["billing"].item() == 2


def test_a_copied_conf_finds_its_included_file_beside_it():
    with pytest.warns(UserWarning, match="there is no /opt/demo-slurm/etc/nodes.conf"):
        billed = bill(FAULTS / "two-jobs.txt", conf=FAULTS / "absolute-include" / "slurm.conf")
    assert billed["billing_hours"].sum() == 48


def test_a_weight_per_gb_is_per_gib():
    job = jobs(cores=[2], memory_gib=16)
    assert bill(job, conf=FAULTS / "gb-weight.conf")["billing"].item() == 6


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "CPU=1,GRES/gpu=16"},
        {"weights": "GRES/gpu:a100=16"},
        {"conf": FAULTS / "future-nodes.conf"},
    ],
)
def test_gpus_that_slurm_did_not_record_are_not_billed_as_none(options):
    with pytest.raises(InputError, match=r"AccountingStorageTRES.*# gpus_per_node=gpu:4"):
        bill(FAULTS / "gpus-untracked.txt", **options)


def test_unrecorded_gpus_do_not_matter_where_none_could_be_billed():
    assert bill(FAULTS / "gpus-untracked.txt", weights="CPU=2")["billing"].item() == 16
    assert len(bill(FAULTS / "daily-dumps.txt", conf=FAULTS / "future-nodes.conf")) == 3


def test_slurm_bills_a_mig_slice_as_a_whole_gpu():
    billed = bill(FAULTS / "mig.txt", weights="GRES/gpu=16")
    assert billed.loc[0, ["gpus", "billing"]].tolist() == [1 / 7, 16]


def test_a_conf_tells_what_share_of_a_card_a_shard_is(tmp_path):
    conf = tmp_path / "slurm.conf"
    conf.write_text(
        "NodeName=n Gres=gpu:2,shard:16,mps:200\n"
        "PartitionName=main Nodes=n TRESBillingWeights=GRES/gpu=99,GRES/shard=3"
    )
    billed = bill(FAULTS / "shards.txt", conf=conf)
    assert billed["gpus"].tolist() == [0.25, 0.5, 0.5]
    assert billed["billing"].tolist() == [6, 12, 0]
