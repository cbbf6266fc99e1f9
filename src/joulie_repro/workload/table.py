"""The columns of the job table."""

COLUMNS = (
    "job",
    "submit_s",
    "kind",
    "performance",
    "cores",
    "gpus",
    "memory_gib",
    "cpu_s",
    "gpu_s",
    "cpu_util",
    "gpu_util",
    "memory_intensity",
    "io_intensity",
    "feed_intensity",
)
OPTIONAL_COLUMNS = (
    "nodes",
    "requested_s",
    "network_gbps",
    "account",
    "name",
    "source_id",
    "performance_assumed",
    "partition",
    "gpu_type",
    "recorded_wait_s",
    "energy_j",
    "tres",
)
