"""Job files: accounting logs, traces and our own job table."""

from joulie_repro.workload.logs.job_log import JobLog
from joulie_repro.workload.logs.reader import LogSource, read_jobs
from joulie_repro.workload.logs.sacct import SACCT_COMMAND

__all__ = ["SACCT_COMMAND", "JobLog", "LogSource", "read_jobs"]
