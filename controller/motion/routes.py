"""Finds a route of straight moves that the guard will let through, before anything moves."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.motion.clearance import Obstacle
from gibbsarm.controller.motion.guard import Guard, Restraint
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.numerics import Random

Pose = NDArray[np.float64]

ATTEMPTS = 3000
# Coarser and laggier than a real transit, so that what passes here passes there.
STEP_RAD = 0.03
STOPPED = Obstacle.TABLE | Obstacle.LINK | Obstacle.KEEP_OUT


def find_route(
    model: ArmModel,
    limits: MotionLimits,
    start_rad: ArrayLike,
    end_rad: ArrayLike,
    sag_rad: Pose | float = 0.0,
) -> list[Pose] | None:
    """Poses from start to end, both included. The start may be outside limits or touching things.

    It grows a tree of moves at random, and tries for the end from each new branch. `sag_rad`
    is how far the joints hang from their goals.
    """
    brisk = dataclasses.replace(limits, speed_rad_s=10, acceleration_rad_s2=1000, lead_rad=0.3)
    chain = tuple(dataclasses.replace(joint, speed_rad_s=math.inf) for joint in model.chain)
    guard, random = Guard(ArmModel(model.name, chain), brisk, rate_hz=5), Random(0, "route")
    start, end = np.array(start_rad, float), np.array(end_rad, float)
    lower, upper = np.array(model.lower_rad), np.array(model.upper_rad)

    def is_open(here: Pose, there: Pose) -> bool:
        return np.array_equal(_advance(guard, here, there, sag_rad), there)

    routes = [[start]]
    for _ in range(ATTEMPTS):
        if is_open(routes[-1][-1], end):
            route = [*routes[-1], end]
            shortest = [0]
            while (at := shortest[-1]) < len(route) - 1:
                skips = (to for to in range(len(route) - 1, at + 1, -1))
                shortest.append(next((to for to in skips if is_open(route[at], route[to])), at + 1))
            return [route[at] for at in shortest]
        route = routes[random.below(len(routes))]
        here = route[-1]
        # Each joint stays, heads for the end, or strays a little.
        choices = here, end, (here + random.uniform(len(here)) - 0.5).clip(lower, upper)
        aim = np.choose((random.uniform(len(here)) * 3).astype(int), choices)
        there = _advance(guard, here, aim, sag_rad)
        if np.abs(there - here).max() > STEP_RAD:
            routes.append([*route, there])
    return None


def _advance(guard: Guard, start: Pose, end: Pose, sag_rad: Pose | float) -> Pose:
    """How far the guard lets a straight move go."""
    guard.start_at(start)
    steps = int(np.abs(end - start).max() / STEP_RAD) + 1
    measured = reached = start
    for wanted in np.linspace(start, end, steps + 1)[1:]:
        if guard.next_goal(measured + sag_rad, wanted)[1] & (
            int(STOPPED) | int(Restraint.JOINT_LIMIT)
        ):
            break
        measured, reached = (measured + 3 * reached) / 4, wanted
    return reached
