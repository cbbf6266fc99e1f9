"""Job files: accounting logs, traces and our own job table."""

from joulie_repro.workload.logs.job_log import JobLog
from joulie_repro.workload.logs.reader import LogSource, read_jobs
from joulie_repro.workload.logs.sacct_gpus import check_gpus_recorded
from joulie_repro.workload.logs.sacct_layout import SACCT_COMMAND

__all__ = ["SACCT_COMMAND", "JobLog", "LogSource", "check_gpus_recorded", "read_jobs"]
