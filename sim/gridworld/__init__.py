"""Gridworlds, and the offline planner that judges the controller on them."""

from gibbsarm.sim.gridworld.maps import Gridworld
from gibbsarm.sim.gridworld.planner import Plan, plan

__all__ = ["Gridworld", "Plan", "plan"]
