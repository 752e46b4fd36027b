"""The model, the trust put in it, late actions, and holds for sparse rewards."""

import itertools

import numpy as np
import pytest

from gibbsarm.controller import BadInputError, Controller


def new(**settings):
    return Controller([-1], [1], [-1], [1], **{"tiles": 128, "replay_updates": 16} | settings)


def slide(controller, steps, delay=0, noise=0.0):
    """A slider that is paid for keeping to the middle. Yields after each step."""
    random, waiting = np.random.default_rng(0), [0.0] * delay
    for step in range(steps):
        if step % 25 == 0:
            place = random.uniform(-0.8, 0.8)
            action = controller.act(place)
        waiting.append(action[0])
        place = np.clip(place + 0.05 * waiting.pop(0) + noise * random.normal(), -1, 1)
        action = controller.step(-(place**2), place)
        yield


@pytest.mark.parametrize(("noise", "least", "most"), [(0, 0.5, 1), (0.1, 0, 0)])
def test_the_model_is_trusted_only_if_it_predicts_new_moves(noise, least, most):
    controller = new()
    trust = [controller.model_trust for _ in slide(controller, 400, noise=noise)]
    assert max(trust[:49]) == 0
    assert least <= trust[-1] <= most
    assert controller.action_delay == 0


@pytest.mark.parametrize("delay", [1, 3])
def test_late_actions_are_found_and_given_their_credit(delay):
    controller = new(replay_updates=64)
    *_, last = (controller.action_delay for _ in slide(controller, 600, delay))
    assert last == delay
    assert controller.model_trust > 0.5
    assert controller.act(-0.5, greedy=True) == 1 == -controller.act(0.5, greedy=True)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_imagination_values_actions_that_were_never_taken(smoothing):
    def error(**settings):
        controller = new(discount=0, gap_widening=0, smoothing=smoothing, action_bins=5, **settings)
        for place, action in np.random.default_rng(0).uniform(-1, 1, (600, 2)):
            # On the right it only ever pushes right, and on the left, left.
            action = np.copysign(action, place)
            controller.learn(place, action, action + place, place)
        return abs(controller.q(0.6, -0.5) - 0.1)

    assert error() < 0.05 < error(imagined_share=0)


def test_a_checkpoint_carries_the_model_on():
    list(slide(first := new(), 300, delay=2))
    second = Controller.from_checkpoint(first.checkpoint())
    assert (second.action_delay, second.model_trust) == (2, first.model_trust)
    for controller in (first, second):
        list(slide(controller, 50, delay=2))
    assert first.weights_sha256 == second.weights_sha256


def farthest_walk(controller, reward_of):
    place, farthest, action = 0.0, 0.0, controller.act(0)
    for _ in range(400):
        place = np.clip(0.98 * place + 0.03 * action[0], -1, 1)
        action = controller.step(reward_of(place, action[0]), place)
        farthest = max(farthest, abs(place))
    return farthest


def test_actions_are_held_until_the_world_answers():
    def fuel(place, action):
        return -(action**2)

    assert farthest_walk(new(), fuel) > 0.7 > 0.3 > farthest_walk(new(hold_chance=0), fuel)
    farthest_walk(answered := new(hold_chance=1), lambda place, action: -(place**2))
    assert answered.learner.state["hold"][0] < 0.05


def test_a_reset_ends_a_hold():
    controller = new(hold_chance=1, temperature=100)
    controller.act(0)
    assert abs(controller.step(0, 0)[0]) == 1
    assert len({controller.act(0)[0] for _ in range(10)}) > 4


@pytest.mark.parametrize("noise", [0, 0.02])
def test_following_a_signal_is_not_taken_for_causing_it(noise):
    controller, random = new(), np.random.default_rng(0)
    signal = 0.8 * np.sin(0.3 * np.arange(1000)) + noise * random.normal(size=1000)
    action = controller.act(signal[0])
    for now, then in itertools.pairwise(signal):
        action = controller.step(-((action[0] - now) ** 2), then)
        assert controller.action_delay == 0


def test_plain_tiles_cannot_imagine():
    with pytest.raises(BadInputError, match="imagined_share needs"):
        new(layout="plain", imagined_share=0.5)
