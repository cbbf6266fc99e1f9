"""Neighbouring studies: power budgets, co-scheduling and accounting."""
