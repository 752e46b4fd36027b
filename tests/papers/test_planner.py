import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.maps import maze, random_map

from gibbsarm.controller import BadInputError
from gibbsarm.sim.gridworld import Gridworld, plan
from gibbsarm.sim.gridworld.explorer import Explorer
from gibbsarm.sim.gridworld.heap_sweeping import Heap, sweep_until_settled
from gibbsarm.sim.gridworld.model import Model
from gibbsarm.sim.gridworld.ranked_sweeping import RankedAgent


def assert_near_the_optimum(planned):
    shortfall = planned.optimal_start_value - planned.policy_start_value
    assert -1e-8 < shortfall <= max(0.01 * abs(planned.optimal_start_value), 0.002)


def backed_up(model, values, discount, untried=0.0, tries_to_trust=1):
    """Every action's value by the learned model, the obvious way."""
    tries, reward_sums, successors, counts = model.tables()
    future = (counts * np.append(values, 0)[successors]).sum(axis=2)
    trusted = (reward_sums + discount * future) / np.maximum(tries, 1)
    return np.where(tries >= tries_to_trust, trusted, untried)


@given(st.lists(st.tuples(st.integers(0, 29), st.floats(0, 1), st.booleans()), max_size=200))
def test_the_heap_pops_what_a_dictionary_would(operations):
    heap, expected = Heap(30), {}
    for state, priority, then_pop in operations:
        heap.raise_to(state, priority)
        expected[state] = max(priority, expected.get(state, 0))
        if then_pop:
            highest = max(expected.values())
            assert expected.pop(heap.pop()) == highest


@given(st.integers(0, 10**6), st.integers(1, 20_000))
def test_sweeping_settles_where_value_iteration_on_the_learned_model_does(seed, steps):
    model = Model(Gridworld.parse(random_map(seed)).mdp, 0.8, seed)
    Explorer(model).run(steps)
    sweep_until_settled(model)
    action_values = np.zeros_like(model.action_values)
    for _ in range(120):
        action_values = backed_up(model, action_values.max(axis=1), 0.8)
    np.testing.assert_allclose(model.action_values, action_values, atol=1e-7)
    assert model.tables()[0].sum() == model.steps == steps


@pytest.mark.parametrize(("optimism", "floor"), [(None, 0), (3.0, 0.01)])
@pytest.mark.parametrize("ordering", ["bellman", "ci", "product"])
def test_priorities_match_their_formulas(ordering, optimism, floor):
    model = Model(Gridworld.load("flag-maze").mdp, 0.95, 0, optimism)
    agent = RankedAgent(model, ordering, 1000, 0, floor)
    agent.run(2500)
    values = model.action_values.max(axis=1)
    fresh = backed_up(model, values, 0.95, optimism or 0, 3 if optimism else 1).max(axis=1)
    window_sizes = set()
    for state in np.flatnonzero(model.visited):
        window, error = agent.recent_values(state), abs(fresh[state] - values[state])
        window_sizes.add(len(window))
        interval = (
            stats.t.ppf(0.975, len(window) - 1) * stats.sem(window) if window[1:].size else 1000
        )
        interval = max(interval, floor)
        expected = {"bellman": error, "ci": interval, "product": interval * error}[ordering]
        assert agent.priority(state) == pytest.approx(expected, rel=1e-6, abs=1e-9)
    assert len(window_sizes) >= 9


@pytest.mark.parametrize("name", ["trap", "flag-maze", "dyna-maze"])
def test_the_defaults_come_near_the_optimum_on_the_built_in_maps(name):
    assert_near_the_optimum(plan(name))


@pytest.mark.parametrize("seed", range(12))
def test_the_defaults_come_near_the_optimum_on_random_maps(seed):
    assert_near_the_optimum(plan(Gridworld.parse(random_map(seed))))


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi-v4"])
def test_it_plans_on_gymnasium_worlds(name):
    assert_near_the_optimum(plan(gymnasium.make(name), steps=2_000_000))
    with pytest.raises(BadInputError, match="toy-text"):
        plan(gymnasium.make("CartPole-v1"))


@pytest.mark.heavy
@pytest.mark.long
def test_it_plans_a_large_maze_in_memory_proportional_to_the_states():
    bytes_per_state = []
    for size in (50, 100):
        world = Gridworld.parse(maze(size))
        tracemalloc.start()
        planned = plan(world, discount=0.999)
        bytes_per_state.append(tracemalloc.get_traced_memory()[1] / world.mdp.state_count)
        tracemalloc.stop()
        assert planned.policy_start_value > 0.99 * planned.optimal_start_value > 0.01
    assert bytes_per_state[1] < 1.2 * bytes_per_state[0] < 2000


def test_the_command_prints_arrows_draws_and_keeps_to_its_steps(gibbsarm):
    Path("corridor.txt").write_text("sf#\r\n#.g \r\n")
    result = gibbsarm("plan", "corridor.txt", "--slip", 0, "--steps", 500, "--draw", "plan.png")
    assert result.json["policy"] == [["S→ F  ##", "##  · G"], ["S→ F↓ ##", "##  → G"]]
    assert (result.json["steps"], result.json["policy_start_value"]) == (
        500,
        pytest.approx(0.95**2),
    )
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")
    starved = gibbsarm("plan", "flag-maze", "--steps", 20).json
    assert starved["policy_start_value"] < 0.1 < starved["optimal_start_value"]
    ranked = gibbsarm(
        "plan", "flag-maze", "--method", "product", "--optimism", 3, "--variance-floor", 0.01
    )
    assert ranked.json["policy_start_value"] > 0.6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "neither a file"),
        ("trap --discount 1", "discount must be"),
        ("trap --slip nan", "slip must be"),
        ("trap --steps 0", "steps must be"),
        ("trap --optimism 3", "optimism applies only"),
        ("trap --draw plan.txt", "must be a .png"),
    ],
)
def test_bad_options_name_their_cause(gibbsarm, arguments, cause):
    result = gibbsarm("plan", *arguments.split())
    assert (result.code, cause in result.json["error"]) == (2, True)
