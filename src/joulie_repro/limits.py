"""The largest inputs that are accepted. Anything larger is refused before the work starts."""

MAX_JOBS = 2_000_000  #: jobs in a workload or a job file
MAX_NODES = 50_000  #: nodes in a scenario
MAX_RUNS = 1_000_000  #: runs in one call: settings × baselines × seeds × repeats
MAX_SWEEP = 10_000  #: settings in one sweep
MAX_SEED = 2**63 - 1  #: the value of a seed
MAX_PROCESSORS = 100_000_000  #: processors of a machine under a power budget
MAX_WORKERS = 256  #: local worker processes
MAX_ALLOCATIONS = 10_000_000  #: nodes taken by the jobs of one run, added up
MAX_DETAIL_BYTES = 16 * 2**30  #: bytes, as estimated, that `simulate_in_detail` would hold
MAX_LOG_BYTES = 2**30  #: bytes of a job file, decompressed
MAX_LINES = 20_000_000  #: lines of a job file, job steps included
MAX_SETTINGS_BYTES = 8 * 2**20  #: bytes of a scenario file or a slurm.conf
MAX_INCLUDED_FILES = 100  #: files that a slurm.conf includes
MAX_TIME_S = 10_000_000_000  #: seconds in any one time or duration: about 300 years
MAX_POLICY_CALLS = 2_000_000  #: calls of a user's policy in one run, as estimated
MAX_BARRED_DAYS = 8  #: real days for which a policy keeps the last jobs off an empty cluster
MAX_BARRED_CALLS = 20_000  #: calls of that policy meanwhile
MAX_PASSES = 1_000_000  #: passes, as estimated, of a rate-limited control loop
