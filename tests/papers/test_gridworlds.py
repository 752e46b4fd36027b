import json

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.maps import random_map

from gibbsarm.controller import BadInputError
from gibbsarm.sim.gridworld import Gridworld
from gibbsarm.sim.gridworld.mdp import END, Mdp
from gibbsarm.sim.gridworld.simulator import Simulator

# At discount 0.95, from linear programming.
OPTIMA = {"trap": 0.8291926617, "flag-maze": 0.6265239125, "dyna-maze": 0.5133420833}
GYMNASIUM_OPTIMA = [
    ("FrozenLake-v1", {}, 0.1804715784),
    ("FrozenLake-v1", {"map_name": "8x8"}, 0.0482502041),
    ("CliffWalking-v1", {}, -9.7331583344),
    ("Taxi-v4", {}, 1.7299300168),
]


@pytest.mark.parametrize("name", OPTIMA)
def test_the_optima_of_the_built_in_maps(name):
    assert Gridworld.load(name).mdp.optimal_start_value(0.95) == pytest.approx(
        OPTIMA[name], abs=1e-9
    )


@pytest.mark.parametrize(("name", "options", "optimum"), GYMNASIUM_OPTIMA)
def test_the_optima_of_gymnasium_worlds(name, options, optimum):
    mdp = Mdp.from_gymnasium(gymnasium.make(name, **options))
    assert mdp.optimal_start_value(0.95) == pytest.approx(optimum, abs=1e-9)


@pytest.mark.parametrize("name", OPTIMA)
def test_every_states_value_matches_the_reference(reference_data, name):
    worlds = json.loads((reference_data / "reference-values.json").read_text())["gridworlds"]
    reference, world = worlds[name.replace("-", "_")], Gridworld.load(name)
    assert (list(world.rows), world.mdp.state_count) == (reference["map"], reference["states"])
    values = world.mdp.optimal_values(0.95).reshape(-1, len(world.cells))
    for mask, grid in reference["values_by_flag_mask"].items():
        expected = np.array(grid, float)[world.grid != "#"]
        known = np.isfinite(expected)
        np.testing.assert_allclose(values[int(mask)][known], expected[known], atol=1e-9)


@given(st.integers(0, 10**6), st.floats(0, 0.99))
def test_a_policys_value_matches_a_linear_solve(seed, discount):
    mdp = Gridworld.parse(random_map(seed)).mdp
    action_values = np.random.default_rng(seed).integers(3, size=(mdp.state_count, 4)).astype(float)
    best = action_values == action_values.max(axis=1, keepdims=True)
    chances = (best / best.sum(axis=1, keepdims=True))[:, :, None] * mdp.probabilities
    moves = np.zeros((mdp.state_count, mdp.state_count + 1))
    np.add.at(moves, (np.arange(mdp.state_count)[:, None, None], mdp.next_states), chances)
    rewards = (chances * mdp.rewards).sum(axis=(1, 2))
    values = np.linalg.solve(np.eye(mdp.state_count) - discount * moves[:, :END], rewards)
    assert mdp.start_value(action_values, discount) == pytest.approx(mdp.start @ values, abs=1e-8)


def test_the_simulator_slips_as_often_as_it_should():
    simulator = Simulator(Gridworld.load("trap").mdp, seed=0)
    moves = [(simulator.move(1, 2), simulator.reward) for _ in range(40_000)]
    shares = {move: moves.count(move) / len(moves) for move in set(moves)}
    assert shares == pytest.approx({(4, 0): 0.9, (0, 0): 0.05, (2, -10): 0.05}, abs=0.005)


@pytest.mark.parametrize(
    "text", ["S.T\r\n...\r\nF.G\r\n", "s.t\n...\nf.g", "\ufeff\nS.T  \n...\t\nF.G \n\n \n"]
)
def test_maps_as_people_save_them(tmp_path, text):
    (tmp_path / "map.txt").write_bytes(text.encode())
    assert Gridworld.load(tmp_path / "map.txt") == Gridworld.load("trap")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nS..\n..\n..G", "line 3: ragged row of 2 cells, where line 2 has 3"),
        ("S..\n\n..G", "line 2: ragged"),
        ("S..\n.x.\n..G", "line 2, column 2: unknown character 'x'"),
        ("S .\n..G", "line 1, column 2: unknown character ' '"),
        ("...\n..G", "lines 1 to 2 have no start"),
        ("S..\n...", "lines 1 to 2 have no goal"),
        ("S..\n.SG", "line 2, column 2: a second start"),
        ("SFFFF\nFFFFG\n..F..", "line 3, column 3: too many flags"),
        ("SGFFFFFFFF\n" + "..........\n" * 100, "past the limit of 250,000"),
        (" \n", "empty"),
    ],
    ids=lambda value: value if len(value) < 60 else "large",
)
def test_a_bad_map_names_the_line_and_the_cause(text, cause):
    with pytest.raises(BadInputError, match=cause):
        Gridworld.parse(text)
