"""The learner in plain NumPy: slow, obvious, and the judge of the compiled one.

It follows H. Kimura, "Reinforcement Learning in High-dimensional State-Action Space", except:

- Each dimension is redrawn given the values just drawn, as his prose says. His equations use the
  previous sweep's, which does not sample the Boltzmann distribution.
- He scales features to norm 1 without naming the norm. Here Q is the mean of the weights hit, and
  each moves by step_size times the error.
- The next state's value is capped at what the largest reward so far could add up to. Without the
  cap his method diverges on positive random rewards within a thousand steps.
- The "smooth" and "tables" layouts, greedy targets, widened gaps, traces, averaged weights and the
  baseline are additions.

It leaves out what is drawn at random: which transitions to replay or imagine, and when to hold.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.learning.controller import Controller
from gibbsarm.controller.learning.tiles import Bumps

Floats = NDArray[np.float64]
Bins = NDArray[np.int64]


def boltzmann(values: Floats, scale: float) -> Floats:
    """Probabilities in proportion to exp(values / scale); uniform if the scale is 0."""
    odds: Floats = np.exp((values - values.max()) / scale) if scale > 0 else np.ones(len(values))
    return odds / float(odds.sum())


def flat_distribution(
    q: Callable[[Floats], float], action_values: Floats, scale: float
) -> tuple[Floats, Floats]:
    """Exact flat selection: every action, and its probability. There are bins ** dimensions."""
    actions = np.array(list(itertools.product(*action_values)))
    return actions, boltzmann(np.array([q(action) for action in actions]), scale)


def bump_shares(bumps: Bumps, place: Floats) -> Floats:
    """They add up to 1, unless the place is as good as outside every tile."""
    centres, inverse_radii = bumps.cuts.transpose(1, 0, 2).astype(float)
    point = (1.7 * place / (1 + np.abs(place))).clip(-np.abs(centres).max(), np.abs(centres).max())
    squares = ((point[bumps.dimensions, None] - centres) * inverse_radii) ** 2
    starts = np.cumsum(bumps.orders, dtype=int) - bumps.orders
    shares = (1 - np.add.reduceat(squares, starts)).clip(0).ravel() ** 2
    return shares / shares.sum() if shares.sum() >= 1e-4 else 0 * shares


def ridge_predictions(waves: Floats, inputs: Floats, actions: int, outcomes: Floats) -> Any:
    """The world model's features for these states and actions, and its fit to their outcomes."""
    with_one = np.column_stack([inputs, np.ones(len(inputs))])
    features = np.hstack(
        [np.cos(2 * np.pi * with_one @ waves), with_one, inputs[:, -actions:] ** 2]
    )
    count = waves.shape[1]
    ridge = np.diag(np.repeat([count / 2e3, 1 / 2e4], [count, features.shape[1] - count]))
    return features, features @ np.linalg.solve(
        features.T @ features + ridge, features.T @ outcomes
    )


class ReferenceLearner:
    """Starts from zero weights, with the ranges, settings and tiles of the given controller."""

    def __init__(self, like: Controller, seed: int = 0) -> None:
        self.like, self.settings = like, like.settings
        self.random = np.random.default_rng(seed)
        self.states, self.actions = len(like.state_low), len(like.action_low)
        self.levels = np.linspace(-1, 1, self.settings.action_bins)
        self.plain = self.settings.layout == "plain"
        self.pairs = np.tril_indices(self.actions, -1)
        row_size = self._features(np.zeros((1, self.actions))).size
        self.weights = np.zeros((len(like.tiles), 1 if self.plain else row_size))
        self.visits = np.zeros(len(like.tiles))
        self.averaged = self.weights.copy()
        self.lessons = 0
        self.largest_reward = 0.0
        self.early_rewards = [0.0]
        self.horizon = 1 / max(1 - self.settings.discount, 1e-5)

    @property
    def baseline(self) -> float:
        best, spread = max(self.early_rewards), float(np.ptp(self.early_rewards))
        is_cost = best < 0 and (spread >= -best or (not spread and self.lessons >= 10))
        hope = self.settings.mixed_hope if best - spread < 0 < best else 1
        return 0.0 if is_cost else self.horizon * best * hope

    @property
    def guiding(self) -> Floats:
        return self.averaged if self.settings.targets == "averaged" else self.weights

    def q(self, state: ArrayLike, action: ArrayLike) -> float:
        shares, scaled = self._hit_by(state), self._scaled(action)
        return self.baseline + float(self._values(shares, scaled, self.averaged)[0])

    def act(self, state: ArrayLike) -> Floats:
        bins, _ = self._sample(self._hit_by(state))
        self.last: tuple[Any, Floats] = state, self._unscaled(bins)
        return self.last[1]

    def step(self, reward: float, next_state: ArrayLike, terminated: bool = False) -> Floats:
        bins, largest = self._sample(self._hit_by(next_state))
        self.update(*self.last, reward, None if terminated else largest)
        self.last = next_state, self._unscaled(bins)
        return self.last[1]

    def learn(
        self,
        state: ArrayLike,
        action: ArrayLike,
        reward: float,
        next_state: ArrayLike,
        terminated: bool = False,
    ) -> None:
        best_next = self._best(self._hit_by(next_state), self.guiding)
        self.update(state, action, reward, None if terminated else best_next)

    def update(
        self, state: ArrayLike, action: ArrayLike, reward: float, best_next: float | None
    ) -> None:
        """`best_next` is the next state's value as the tiles hold it; None if nothing follows."""
        self.largest_reward = max(self.largest_reward, abs(reward))
        if best_next is not None and self.lessons < self.settings.baseline_lessons:
            self.early_rewards = [*self.early_rewards, reward] if self.lessons else [reward]
        if self.settings.layout == "smooth":
            shares = self._hit_by(state)
            self.visits += shares * np.count_nonzero(shares)
        self.move(state, action, reward, best_next)
        self.lessons += 1
        rate = min(max(self.settings.averaging, self.settings.settling / self.lessons), 1)
        self.averaged += rate * (self.weights - self.averaged)

    def replay(self, states: Floats, actions: Floats, rewards: Floats) -> None:
        """Learn again from one unbroken stretch, backward. It has one more state than steps."""
        ahead = self._best(self._hit_by(states[-1]), self.guiding)
        for state, action, reward in zip(states[-2::-1], actions[::-1], rewards[::-1], strict=True):
            target, best = self.move(state, action, reward, ahead)
            ahead = best + self.settings.trace_decay * (target - best)

    def move(
        self, state: ArrayLike, action: ArrayLike, reward: float, ahead: float | None
    ) -> tuple[float, float]:
        """Move Q toward its target. Returns that, and the state's value, as the tiles hold them."""
        most, target = self.horizon * self.largest_reward, reward - self.baseline
        if ahead is not None:
            target += self.settings.discount * np.clip(self.baseline + ahead, -most, most)
        shares, scaled = self._hit_by(state), self._scaled(action)
        value = self._values(shares, scaled, self.weights)[0]
        best = max(self._best(shares, self.weights), value)
        error = target - value - self.settings.gap_widening * (best - value)
        change = self.settings.step_size * error
        if self.plain:
            self.weights[self._covering(shares, scaled)[0]] += change
        elif shares.any():
            features, steps = self._features(scaled)[0], shares / np.sqrt(1 + self.visits / 20)
            shape = self._likeness() @ features
            self.weights += change * np.outer(steps / (steps @ shares), shape / (shape @ features))
        return target, best

    def _best(self, shares: Floats, weights: Floats) -> float:
        if not self.settings.target_sweeps:
            return self._sample(shares)[1]
        middle = np.full(self.actions, len(self.levels) // 2)
        return self._sweep(shares, weights, middle, self.settings.target_sweeps, None)

    def _sample(self, shares: Floats) -> tuple[Bins, float]:
        trials = self.random.integers(len(self.levels), size=(17, self.actions))
        spread = self._values(shares, self.levels[trials[1:]], self.guiding).std()
        scale = self.settings.temperature * (self.settings.width or spread)
        return trials[0], self._sweep(shares, self.guiding, trials[0], self.settings.sweeps, scale)

    def _sweep(
        self, shares: Floats, weights: Floats, bins: Bins, sweeps: int, scale: float | None
    ) -> float:
        """Redraw `bins` in place, greedily if there is no scale. Returns the largest Q met."""
        largest = -np.inf
        for _, dimension in itertools.product(range(sweeps), range(self.actions)):
            trials = np.tile(self.levels[bins], (len(self.levels), 1))
            trials[:, dimension] = self.levels
            values = self._values(shares, trials, weights)
            largest = max(largest, values.max())
            if scale is not None:
                bins[dimension] = self.random.choice(len(values), p=boltzmann(values, scale))
            elif values.max() > values[bins[dimension]] + 1e-9:
                bins[dimension] = values.argmax()
        return float(largest)

    def _values(self, shares: Floats, actions: Floats, weights: Floats) -> Floats:
        """Q for each row of `actions`, in a state with these shares in the tiles."""
        if not self.plain:
            return np.asarray(self._features(actions) @ (shares @ weights))
        covering = self._covering(shares, actions)
        return np.asarray(covering @ weights[:, 0] / np.maximum(covering.sum(axis=1), 1))

    def _hit_by(self, state: ArrayLike) -> Floats:
        """The state's share in each tile."""
        like, count = self.like, self.settings.state_bins
        place = (np.asarray(state) - like.state_low) / (like.state_high - like.state_low)
        if self.settings.layout == "smooth":
            return bump_shares(like.tiles, 2 * place - 1)
        bins = np.floor(place * count).clip(0, count - 1)
        first, last = like.tiles.first[:, : self.states], like.tiles.last[:, : self.states]
        return np.asarray(((first <= bins) & (bins <= last)).all(axis=1), float)

    def _covering(self, shares: Floats, actions: Floats) -> NDArray[np.bool_]:
        bins = np.floor((actions[:, None] + 1) / 2 * (len(self.levels) - 1) + 0.5)
        first = self.like.tiles.first[:, self.states :]
        last = self.like.tiles.last[:, self.states :]
        return np.asarray(((first <= bins) & (bins <= last)).all(axis=2) & (shares > 0))

    def _features(self, actions: Floats) -> Floats:
        """What each dimension has to itself, then the product of each pair of dimensions."""
        products = actions[:, self.pairs[0]] * actions[:, self.pairs[1]]
        if self.settings.has_curves:
            curves = np.stack([actions, actions**2 - 1 / 3], axis=2).reshape(len(actions), -1)
            return np.hstack([np.ones((len(actions), 1)), curves, products])
        distances = np.abs(actions[:, :, None] - self.levels) / (self.levels[1] - self.levels[0])
        return np.hstack([np.maximum(1 - distances, 0).reshape(len(actions), -1), products])

    def _likeness(self) -> Floats:
        """How an update to one feature spreads to the others."""
        levels, smoothing, count = self.levels, self.settings.smoothing, len(self.levels)
        if self.settings.has_curves:
            own = np.diag([self.settings.state_share, *[1] * 2 * self.actions])
        else:
            curve, level = levels**2 - 1 / 3, self.settings.state_share / self.actions
            smooth = np.outer(levels, levels) + 0.3 * np.outer(curve, curve)
            block = level + smoothing * smooth + (1 - smoothing) * np.eye(count)
            own = np.kron(np.eye(self.actions), block)
        likeness = self.settings.coupling * np.eye(self.weights.shape[1])
        likeness[: len(own), : len(own)] = own
        return likeness

    def _scaled(self, action: ArrayLike) -> Floats:
        low, high = self.like.action_low, self.like.action_high
        return np.atleast_2d((np.asarray(action) - low) / (high - low) * 2 - 1)

    def _unscaled(self, bins: Bins) -> Floats:
        return self.like.action_values[np.arange(self.actions), bins]
