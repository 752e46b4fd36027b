"""Trains the compiled controller on gridworlds, where its policy can be judged exactly."""

import operator
import statistics
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import Controller, DivergedError
from gibbsarm.extras import need_extra
from gibbsarm.findings import Finding
from gibbsarm.papers.trials import in_parallel, trial_seeds
from gibbsarm.sim.gridworld import Gridworld, plan
from gibbsarm.sim.gridworld.mdp import END, Mdp
from gibbsarm.sim.gridworld.simulator import Simulator

DISCOUNT = 0.95
EPISODE_CAP = 1000
WORLDS = ("trap", "dyna-maze", "flag-maze", "FrozenLake-v1")
GATED_WORLDS = ("trap", "dyna-maze")
CLOSE_ENOUGH, PASSING_SHARE = 0.99, 0.9
# One set for every world: narrow tiles, unordered actions, and small steps to average out slips.
SETTINGS: dict[str, Any] = {
    "layout": "tables",
    "tiles": 768,
    "hit_probability": 0.02,
    "min_tile_order": 3,
    "max_tile_order": 5,
    "smoothing": 0,
    "discount": DISCOUNT,
    "step_size": 0.075,
    "temperature": 1.5,
    "averaging": 0.0003,
    "replay_size": 100_000,
    "replay_updates": 9,
    "sweeps": 1,
    "target_sweeps": 1,
    "baseline_lessons": 0,
}


class World(NamedTuple):
    source: Any  # what the planner takes
    mdp: Mdp
    features: NDArray[np.int64]  # each state as the controller sees it


def load_world(name: str) -> World:
    if name == "FrozenLake-v1":
        import gymnasium

        lake = gymnasium.make(name)
        return World(lake, Mdp.from_gymnasium(lake), np.array(list(np.ndindex(4, 4))))
    grid = Gridworld.load(name)
    return World(grid, grid.mdp, grid.features)


def planner_values(name: str, seed: int) -> tuple[float, float]:
    """The optimal start value, and that of the planner's policy."""
    planned = plan(load_world(name).source, discount=DISCOUNT, seed=seed)
    return planned.optimal_start_value, planned.policy_start_value


def controller_value(name: str, seed: int, steps: int) -> float | None:
    """The exact start value of the greedy policy after training, or None if it diverged."""
    _, mdp, features = load_world(name)
    states, last_action = list(features.astype(float)), mdp.action_count - 1
    controller = Controller(
        features.min(axis=0) - 0.5,
        features.max(axis=0) + 0.5,
        [0],
        [last_action],
        seed,
        action_bins=mdp.action_count,
        **SETTINGS,
    )
    simulator, state, episode_steps = Simulator(mdp, seed), END, 0
    try:
        for _ in range(steps):
            if state == END or episode_steps == EPISODE_CAP:
                state, episode_steps = simulator.restart(), 0
                action = controller.act(states[state])
            state = simulator.move(state, int(action[0]))
            action = controller.step(simulator.reward, states[state], state == END)
            episode_steps += 1
    except DivergedError:
        return None
    greedy = [int(controller.act(each, greedy=True)[0]) for each in states]
    return mdp.start_value(np.eye(mdp.action_count)[greedy], DISCOUNT)


def validate(seed: int, seeds: int, steps: int, jobs: int | None) -> Finding:
    need_extra("lab", "gymnasium")
    found = Finding()
    found.add(f"Exact start values; the controller has {steps:,} steps for each of {seeds} seeds.")
    found.add(f"{'':14}{'optimum':>9}{'planner':>9}{'median':>9}{'worst':>9}{'within 1%':>11}")
    worlds, misses = {}, []
    for name in WORLDS:
        planning = (planner_values, name, seed)
        training = [(controller_value, name, own, steps) for own in trial_seeds(seed, seeds)]
        (optimum, planned), *values = in_parallel(operator.call, [planning, *training], jobs)
        finite = [float("-inf") if value is None else value for value in values]
        close = sum(value >= CLOSE_ENOUGH * optimum for value in finite)
        gated = name in GATED_WORLDS
        if gated and (close < PASSING_SHARE * seeds or planned < CLOSE_ENOUGH * optimum):
            misses.append(name)
        verdict = "MISS" if name in misses else "pass" if gated else "(reported only)"
        found.add(
            f"{name:14}{optimum:9.4f}{planned:9.4f}{statistics.median(finite):9.4f}"
            f"{min(finite):9.4f}{f'{close} of {seeds}':>11}  {verdict}"
        )
        worlds[name] = {
            "optimal_start_value": optimum,
            "planner_start_value": planned,
            "controller_start_values": values,
            "seeds_within_1_percent": close,
        }
    found.add(passed=not misses, misses=misses, worlds=worlds)
    return found
