"""Kimura's experiment on the planar arm, with random actions and our own learner beside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import Controller
from gibbsarm.controller.learning.settings import PAPER
from gibbsarm.controller.learning.tiles import Tiles
from gibbsarm.controller.numerics import Random
from gibbsarm.sim.planar_arm import JOINT_LIMIT_RAD, LINKS, PlanarArm

BLOCK = 1000
STATE_RAD = np.full(LINKS, JOINT_LIMIT_RAD)
ACTION_RAD = 0.9 * STATE_RAD  # the centres of the first and last of ten bins
RANGES = (-STATE_RAD, STATE_RAD, -ACTION_RAD, ACTION_RAD)
LEARNERS: dict[str, dict[str, Any]] = {
    "tiles": {"preset": "paper"},
    "grid": {"preset": "paper"},
    "random": {"preset": "paper", "step_size": 0, "sweeps": 1},
    # Tables and replay. Nearly greedy, since every exploring decision costs a goal here.
    "default": {"layout": "tables", "temperature": 0.07, "discount": 0.9, "step_size": 0.1},
}
MOST_SHOWN_DECISIONS = 6


@dataclass(frozen=True)
class Trial:
    goals_per_decision: NDArray[np.float64]  # in each block of decisions
    motion: list[NDArray[np.float64]]  # the links' points at each decision of a greedy episode


def grid_tiles(seed: int) -> Tiles:
    """256 equal cells: 8 of the 16 dimensions, chosen at random, are cut in half."""
    bins = PAPER.state_bins
    halved = np.argsort(Random(seed, "grid").uniform(2 * LINKS), kind="stable")[:8]
    upper_half = np.arange(256)[:, None] >> np.arange(8) & 1
    first, last = (
        np.zeros((256, 2 * LINKS), np.uint8),
        np.full((256, 2 * LINKS), bins - 1, np.uint8),
    )
    first[:, halved] = upper_half * (bins // 2)
    last[:, halved] = first[:, halved] + bins // 2 - 1
    return Tiles(first, last)


def make_learner(name: str, seed: int) -> Controller:
    controller = Controller(*RANGES, seed=seed, **LEARNERS[name])
    return controller.with_tiles(grid_tiles(seed)) if name == "grid" else controller


def run_trial(name: str, seed: int, decisions: int) -> Trial:
    return practise(make_learner(name, seed), decisions)


def practise(
    controller: Controller, decisions: int, goal_reward: float = 0, miss_reward: float = -1
) -> Trial:
    arm, goals = PlanarArm(), np.zeros(decisions, bool)
    action = controller.act(arm.pose_rad)
    for decision in range(decisions):
        reached = goals[decision] = arm.move(action)
        if reached:
            arm.restart()
        action = controller.step(goal_reward if reached else miss_reward, arm.pose_rad, reached)

    arm.restart()
    motion, reached = [arm.points()], False
    while not reached and len(motion) <= MOST_SHOWN_DECISIONS:
        reached = arm.move(controller.act(arm.pose_rad, greedy=True))
        motion.append(arm.points())
    return Trial(goals.reshape(-1, BLOCK).mean(axis=1), motion)
