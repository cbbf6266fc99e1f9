"""The simulator. It knows NumPy, and nothing of files, tables or plots.

Power never affects scheduling, so a run has two stages: a clock drives the `Cluster` and its
`Queue` and leaves a `Log`; the meter then integrates a power model over that log. Start reading
at `engine.py`.
"""
