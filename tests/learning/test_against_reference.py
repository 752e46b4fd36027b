"""The compiled learner against the NumPy one, and Gibbs draws against exact flat selection."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.reference import ReferenceLearner, flat_distribution, ridge_predictions

from gibbsarm.controller import Controller

STATE = [0.3]


def unit_controller(states, actions, **settings):
    return Controller([-1] * states, [1] * states, [-1] * actions, [1] * actions, **settings)


@given(
    layout=st.sampled_from(["smooth", "smooth", "tables", "plain"]),
    smoothing=st.sampled_from([1, 0.5]),
    states=st.integers(1, 6),
    actions=st.integers(1, 6),
    action_bins=st.sampled_from([2, 3, 5, 10, 17, 40]),
    tiles=st.sampled_from([1, 63, 200, 257, 900]),
    averaging=st.sampled_from([1, 0.1]),
    baseline_lessons=st.sampled_from([0, 1, 20]),
    seed=st.integers(0, 1000),
)
def test_values_and_updates_match(states, actions, **settings):
    compiled = unit_controller(states, actions, replay_updates=0, discount=0.8, **settings)
    reference = ReferenceLearner(compiled)
    random = np.random.default_rng(settings["seed"])
    visited = random.uniform(-1.2, 1.2, (6, states))
    for _ in range(60):
        state, next_state = random.choice(visited, 2)
        action = random.uniform(-1, 1, actions).astype(np.float32)
        transition = state, action, random.normal(), next_state, random.random() < 0.2
        compiled.learn(*transition)
        reference.learn(*transition)
        assert compiled.q(state, action) == pytest.approx(reference.q(state, action), abs=1e-4)
    assert_same_weights(compiled, reference)


def assert_same_weights(compiled, reference):
    weights, (tiles, row) = compiled.learner.state["weights"], reference.weights.shape
    rows = (weights[:tiles] if reference.plain else weights).reshape(tiles, -1)[:, :row]
    np.testing.assert_allclose(rows, reference.weights, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_a_stretch_is_replayed_backward_with_traces(smoothing):
    # With so few lessons, the one stretch is sure to begin at the newest.
    compiled = unit_controller(3, 2, replay_updates=12, baseline_lessons=0, smoothing=smoothing)
    reference, random = ReferenceLearner(compiled), np.random.default_rng(0)
    states, rewards = random.uniform(-0.3, 0.3, (8, 3)), random.normal(size=7)
    actions = random.uniform(-1, 1, (7, 2))
    for step in range(7):
        for learner in (compiled, reference):
            learner.learn(states[step], actions[step], rewards[step], states[step + 1])
        reference.replay(states[: step + 2], actions[: step + 1], rewards[: step + 1])
    assert_same_weights(compiled, reference)


@pytest.mark.parametrize(("states", "actions", "features"), [(2, 1, 24), (9, 3, 100)])
def test_the_world_model_is_ridge_regression(states, actions, features):
    compiled = unit_controller(states, actions, tiles=16, replay_updates=1, model_features=features)
    inputs = np.random.default_rng(0).uniform(-1, 1, (150, states + actions))
    outcomes = 0.1 * np.sin(2 * inputs[:, : states + 1] + inputs[:, -1:])
    for given_input, outcome in zip(inputs, outcomes, strict=True):
        state = given_input[:states]
        compiled.learn(state, given_input[states:], outcome[-1], state + outcome[:-1])
    model = compiled.learner.state
    features, expected = ridge_predictions(model["waves"], inputs, actions, outcomes)
    found = features @ model["model_coefficients"][:, : states + 1]
    np.testing.assert_allclose(found, expected, atol=5e-4)


@pytest.mark.parametrize("layout", ["tables", "plain"])
def test_step_targets_the_largest_value_met_while_sampling(layout):
    # With this many hot sweeps over 9 actions, both learners meet the true maximum.
    compiled = unit_controller(
        1, 2, preset="paper", layout=layout, action_bins=3, sweeps=30, temperature=100
    )
    reference, random = ReferenceLearner(compiled), np.random.default_rng(0)
    state = STATE
    action = compiled.act(state)
    for _ in range(80):
        reward, next_state, terminated = (
            random.normal(),
            random.uniform(-1, 1, 1),
            random.random() < 0.1,
        )
        reference.last = state, action
        reference.step(reward, next_state, terminated)
        next_action = compiled.step(reward, next_state, terminated)
        assert compiled.q(state, action) == pytest.approx(reference.q(state, action), abs=1e-4)
        state, action = next_state, next_action


def coupled_controller(layout, actions, **settings):
    if layout == "smooth":  # so that `q` is what it draws by, and its peaks are not far apart
        settings |= {"averaging": 1, "gap_widening": 0}
    controller = unit_controller(
        1, actions, layout=layout, action_bins=4, sweeps=30, temperature=0.7, **settings
    )
    random = np.random.default_rng(0)
    for action in random.choice(controller.action_values[0], (600, actions)):
        reward = action[0] * action[1] - (actions > 2) * action[1] * action[-1] + 0.3 * action[0]
        controller.learn(STATE, action, reward, STATE, terminated=True)
    return controller


def fit(draws, actions, probabilities):
    """The chance of draws this far from the distribution, if they came from it."""
    counts = (np.array(draws)[:, None] == actions).all(axis=2).sum(axis=0)
    return stats.chisquare(counts, probabilities * len(draws)).pvalue


@pytest.mark.heavy
@pytest.mark.parametrize("actions", [2, 3])
@pytest.mark.parametrize("layout", ["smooth", "tables", "plain"])
def test_gibbs_draws_match_the_boltzmann_distribution(layout, actions):
    controller = coupled_controller(layout, actions, width=1.0)
    grid, exact = flat_distribution(lambda a: controller.q(STATE, a), controller.action_values, 0.7)
    draws = [controller.act(STATE) for _ in range(40_000)]
    assert fit(draws, grid, exact) > 1e-3

    # The test has teeth: a sampler that ignored the coupling would fail it.
    joint = exact.reshape(4, -1)
    uncoupled = np.outer(joint.sum(axis=1), joint.sum(axis=0)).ravel()
    assert fit(draws, grid, uncoupled) < 1e-30


@pytest.mark.heavy
@pytest.mark.parametrize("layout", ["smooth", "tables"])
def test_the_width_is_the_exact_spread_of_q(layout):
    controller = coupled_controller(layout, 3)
    grid, _ = flat_distribution(lambda a: 0, controller.action_values, 1)
    spread = np.std([controller.q(STATE, action) for action in grid])
    _, exact = flat_distribution(
        lambda a: controller.q(STATE, a), controller.action_values, 0.7 * spread
    )
    assert fit([controller.act(STATE) for _ in range(60_000)], grid, exact) > 1e-3


@pytest.mark.heavy
def test_the_reference_sampler_matches_the_boltzmann_distribution():
    like = unit_controller(1, 2, preset="paper", action_bins=3, sweeps=6, width=1.0)
    reference = ReferenceLearner(like)
    reference.averaged[:] = np.random.default_rng(0).normal(size=reference.averaged.shape)
    grid, exact = flat_distribution(lambda a: reference.q(STATE, a), like.action_values, 0.4)
    assert fit([reference.act(STATE) for _ in range(1500)], grid, exact) > 1e-3


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_untrained_controller_draws_uniformly(preset):
    controller = unit_controller(1, 2, preset=preset, action_bins=5)
    grid, uniform = flat_distribution(lambda a: 0, controller.action_values, 0)
    assert fit([controller.act(STATE) for _ in range(10_000)], grid, uniform) > 1e-3


@pytest.mark.parametrize("layout", ["smooth", "tables"])
def test_greedy_finds_the_best_coupled_action(layout):
    controller = coupled_controller(layout, 3, replay_updates=4)
    grid, exact = flat_distribution(lambda a: controller.q(STATE, a), controller.action_values, 1)
    assert controller.act(STATE, greedy=True).tolist() == grid[exact.argmax()].tolist()
