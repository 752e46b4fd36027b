"""Simulated arms, gridworlds and the offline planner."""
