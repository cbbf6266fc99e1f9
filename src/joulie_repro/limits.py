"""The largest inputs that are accepted. Anything larger is refused before the work starts."""

MAX_JOBS = 2_000_000
MAX_NODES = 50_000
MAX_RUNS = 1_000_000
MAX_SWEEP = 10_000  # combinations of swept values
MAX_WORKERS = 256
MAX_ALLOCATIONS = 20_000_000  # the sum, over the jobs of one run, of the nodes that each takes
MAX_LOG_BYTES = 1024 * 2**20  # after decompression
MAX_SETTINGS_BYTES = 8 * 2**20  # a scenario file or a slurm.conf
MAX_TIME_S = 1e10  # about 300 years
MAX_PASSES = 1_000_000  # of a rate-limited control loop, which cannot skip any
