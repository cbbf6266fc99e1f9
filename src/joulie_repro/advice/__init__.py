"""Advice for someone who runs a cluster: what to change, and how sure we can be."""
