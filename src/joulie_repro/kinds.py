"""The four kinds of job, with the constants that Joulie v0.1.0 gives them."""

import numpy as np

# The engine stores a job's kind as its position here.
KINDS = ("cpu_preprocess", "cpu_analytics", "debug_eval", "single_gpu_training")

# s: the share of its speed that a job loses for each share of CPU frequency lost.
CPU_SENSITIVITY = np.array([0.75, 0.90, 0.65, 0.65])
