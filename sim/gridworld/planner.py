"""Learns a model from sampled moves, plans on it, and judges the result exactly."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import checks
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.learning.controller import MAX_SEED
from gibbsarm.sim.gridworld.explorer import Explorer
from gibbsarm.sim.gridworld.heap_sweeping import sweep_until_settled
from gibbsarm.sim.gridworld.maps import Gridworld
from gibbsarm.sim.gridworld.mdp import Floats, Mdp
from gibbsarm.sim.gridworld.model import Model
from gibbsarm.sim.gridworld.ranked_sweeping import ORDERINGS, RankedAgent

METHODS = ("heap", *ORDERINGS)
MAX_STEPS = 10**11
MAX_DISCOUNT = 0.9999
STEPS_AT_A_TIME = 1_000_000
ENOUGH_EVEN_TRIES = 4096
REFINEMENTS = 20
DOUBT_STANDARD_ERRORS = 2.0


@dataclass(frozen=True)
class Plan:
    """`policy`, `values` and `visited` are indexed by state."""

    policy: NDArray[np.int64]
    values: Floats  # by the learned model
    visited: NDArray[np.bool_]
    optimal_start_value: float
    policy_start_value: float  # exact, by the true model
    steps: int
    backups: int


def usual_steps(mdp: Mdp, method: str) -> int:
    """A rare slip into a trap outweighs the goal, so telling two moves apart takes many tries."""
    return (
        min(max(20_000 * mdp.state_count, 20_000_000), 400_000_000) if method == "heap" else 10**6
    )


def plan(
    world: Any,
    *,
    discount: float = 0.95,
    steps: int | None = None,
    method: str = "heap",
    optimism: float | None = None,
    variance_floor: float = 0.0,
    seed: int = 0,
    show_progress: Callable[[int], None] = lambda steps: None,
) -> Plan:
    """Plan on a `Gridworld`, a map's name or path, or a Gymnasium toy-text environment."""
    if isinstance(world, str | os.PathLike):
        world = Gridworld.load(world)
    mdp = world.mdp if isinstance(world, Gridworld) else Mdp.from_gymnasium(world)
    checks.choice("method", method, METHODS)
    checks.number("discount", discount, 0, MAX_DISCOUNT)
    checks.number("variance_floor", variance_floor, 0, 1e9)
    checks.whole_number("seed", seed, 0, MAX_SEED)
    steps = usual_steps(mdp, method) if steps is None else steps
    checks.whole_number("steps", steps, 1, MAX_STEPS)
    if optimism is not None:
        checks.number("optimism", optimism, -1e9, 1e9)
    if variance_floor and method not in ("ci", "product"):
        raise BadInputError("a variance floor applies only to the methods ci and product")
    if optimism is not None and method == "heap":
        raise BadInputError(f"optimism applies only to the methods {', '.join(ORDERINGS)}")

    model = Model(mdp, discount, seed, optimism)
    if method == "heap":
        backups = _explore_and_sweep(model, steps, show_progress)
    else:
        agent = RankedAgent(model, method, max(1000, mdp.state_count), seed, variance_floor)
        while model.steps < steps:
            agent.run(min(STEPS_AT_A_TIME, steps - model.steps))
            show_progress(model.steps)
        backups = agent.backups

    policy = model.action_values.argmax(axis=1)
    return Plan(
        policy,
        model.action_values.max(axis=1),
        model.visited,
        mdp.optimal_start_value(discount),
        mdp.start_value(np.eye(mdp.action_count)[policy], discount),
        model.steps,
        backups,
    )


def _explore_and_sweep(model: Model, steps: int, show_progress: Callable[[int], None]) -> int:
    """Try every move evenly; then, if there are steps to spare, the routes that might be best."""
    explorer, backups = Explorer(model), 0
    while model.steps < steps and (model.steps < steps / 2 or explorer.quota < ENOUGH_EVEN_TRIES):
        explorer.run(min(STEPS_AT_A_TIME, steps - model.steps))
        show_progress(model.steps)
    stretch = (steps - model.steps) // REFINEMENTS + 1
    while model.steps < steps:
        model.give_benefit_of_doubt(DOUBT_STANDARD_ERRORS)
        backups += sweep_until_settled(model)
        policy = model.action_values.argmax(axis=1).astype(np.int64)
        explorer.follow(policy, min(stretch, steps - model.steps))
        show_progress(model.steps)
    model.give_benefit_of_doubt(0)
    return backups + sweep_until_settled(model)
