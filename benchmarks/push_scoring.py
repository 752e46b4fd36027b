"""Scores any pusher on gibbsarm/Push-v0, by where the thing truly comes to rest."""

from typing import NamedTuple

import gymnasium
import numpy as np

import gibbsarm.sim.environments  # noqa: F401
from gibbsarm import ArmFault

NAME, WITHIN_M, SETTLING_S = "gibbsarm/Push-v0", 0.01, 0.4


class Pushed(NamedTuple):
    rate: float
    seconds: float  # for each goal, with its reset
    table_n: float


def score(act, goals, seed, **physics):
    """Each goal starts where the last ended. A fault fails its goal, and a new world is made."""
    env, reached, ticks, table_n = gymnasium.make(NAME, **physics).unwrapped, [], 0, 0.0
    while len(reached) < goals:
        try:
            state, _ = env.reset(seed=None if reached and env.rig else seed * 1000 + len(reached))
            is_over = False
            while not is_over:
                state, _, is_done, is_cut, _ = env.step(act(state))
                is_over = is_done or is_cut
            reached.append(env.settle(SETTLING_S)["error_m"] <= WITHIN_M)
        except ArmFault:
            reached.append(False)
            ticks, table_n = (
                ticks + env.rig.tick_count,
                max(table_n, env.rig.world.peak_forces_n["table"]),
            )
            env.rig = None
    if env.rig:
        ticks, table_n = (
            ticks + env.rig.tick_count,
            max(table_n, env.rig.world.peak_forces_n["table"]),
        )
    return Pushed(float(np.mean(reached)), ticks / 20 / goals, table_n)
