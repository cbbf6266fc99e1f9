"""The simulator. It knows NumPy, and nothing of files, tables or plots.

Start reading at `engine.py`, which follows one job from its arrival to its energy.
"""
