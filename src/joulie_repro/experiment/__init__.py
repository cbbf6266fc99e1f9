"""From scenario × seeds × baselines × repeats to tidy tables."""
