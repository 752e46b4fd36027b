"""One decision at the paper's settings: `Controller.step` against vectorised NumPy."""

import itertools

import numpy as np
import pytest

from gibbsarm.controller import Controller

DIMENSIONS = 8


class VectorisedNumpy:
    """Kimura's method as fast as we could make it in NumPy, with the controller's own tiles.

    It narrows the tiles to the state's once, keeps a running count of each tile's misses, gets
    all bins of a conditional from one matrix product, and draws all its noise in one call.
    """

    def __init__(self, like):
        self.settings, self.random = like.settings, np.random.default_rng(0)
        bins = np.arange(10)[None, :, None]
        covers = (like.tiles.first.T[:, None] <= bins) & (bins <= like.tiles.last.T[:, None])
        self.state_covers, self.action_covers = covers[:DIMENSIONS], covers[DIMENSIONS:]
        self.weights, self.each = np.zeros(len(like.tiles.first)), np.arange(DIMENSIONS)
        self.last_hits = np.zeros(0, int)

    def act(self, state):
        return self.step(0.0, state, False)

    def step(self, reward, state, terminated):
        state_bins = np.minimum((state * 10).astype(int), 9)
        tiles = np.flatnonzero(self.state_covers[self.each, state_bins].all(axis=0))
        covers, weights = self.action_covers[:, :, tiles], self.weights[tiles]
        trials = self.random.integers(10, size=(17, DIMENSIONS))
        hits = covers[self.each, trials].all(axis=1)
        width = (hits[1:] @ weights / np.maximum(hits[1:].sum(axis=1), 1)).std()

        sweeps, action = self.settings.sweeps, trials[0].tolist()
        noise = self.random.gumbel(size=(sweeps * DIMENSIONS, 10))
        noise *= self.settings.temperature * width or 1e30
        tallies = list(np.concatenate([covers * weights, covers + 1e-12], axis=1))
        missed = [list(rows) for rows in (~covers).astype(float)]
        misses, met = (~covers[self.each, action]).sum(axis=0, dtype=float), np.empty_like(noise)
        for dimension, gumbel, values in zip(itertools.cycle(range(DIMENSIONS)), noise, met):
            misses -= missed[dimension][action[dimension]]
            totals = tallies[dimension].dot(np.logical_not(misses))
            np.divide(totals[:10], totals[10:] + 1e-12, out=values)
            action[dimension] = (values + gumbel).argmax()
            misses += missed[dimension][action[dimension]]

        if len(self.last_hits):
            target = reward + (0 if terminated else self.settings.discount * met.max())
            error = target - self.weights[self.last_hits].mean()
            self.weights[self.last_hits] += self.settings.step_size * error
        self.last_hits = tiles[misses == 0]
        return np.array(action) / 9


@pytest.mark.benchmark(group="one decision at paper settings", min_rounds=500)
@pytest.mark.parametrize("learner", ["gibbsarm", "numpy"])
def test_decision(benchmark, learner):
    controller = Controller(*[[0] * DIMENSIONS, [1] * DIMENSIONS] * 2, preset="paper")
    if learner == "numpy":
        controller = VectorisedNumpy(controller)
    states = itertools.cycle(list(np.random.default_rng(0).random((4096, DIMENSIONS))))
    action = controller.act(next(states))

    def decide():
        nonlocal action
        action = controller.step(-1.0 if action[0] < 0.7 else 0.0, next(states), action[0] >= 0.7)
        return action[0] >= 0.7

    # Both must be doing the real work: at random, 30% of actions would be right.
    assert np.mean([decide() for _ in range(1500)][-500:]) > 0.5
    benchmark(decide)
