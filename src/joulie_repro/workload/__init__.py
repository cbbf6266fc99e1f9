"""The job table: generated from a seed, or read from a log."""
