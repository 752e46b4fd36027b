"""A hand-written pusher, on the learner's own state and actions, tuned for each shape."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass

import numpy as np
from push_scoring import score

LOWEST, HIGHEST = np.array([(0.04, 0.1, 0.1, 0.3, -0.3, 0, 0, -2), (0.09, 0.8, 1.2, 1, 2, 2, 2, 1)])
ROUNDS, CANDIDATES, KEPT, TUNING_GOALS = 3, 16, 4, 24


@dataclass
class Script:
    """It backs off and circles until it is behind the thing, then pushes and steers."""

    circle_m: float
    aligned_rad: float
    leeway_rad: float
    speed: float
    steering: float
    lag_share: float  # of the tip's lag, taken as already pushed
    braking: float
    countering: float  # of the thing's veer
    is_pushing: bool = False

    def __call__(self, state):
        astray_rad, away_m, distance_m, lag_m = state[0] ** 2, *state[1:4]
        self.is_pushing = astray_rad < self.aligned_rad + self.is_pushing * self.leeway_rad
        if not self.is_pushing:
            return np.clip(
                [(away_m - self.circle_m) / 0.012, away_m > self.circle_m - 0.012], -1, 1
            )
        left_m = distance_m - self.lag_share * lag_m + max(away_m - 0.045, 0)
        speed = 1 if away_m > self.circle_m else self.speed
        return np.clip(
            [
                min(speed, left_m / (0.01 * self.braking + 1e-9)),
                self.steering * astray_rad * away_m / 0.01 + self.countering * state[5],
            ],
            -1,
            1,
        )


def worth(numbers, shape, seed):
    pushed = score(Script(*numbers), TUNING_GOALS, seed, shape=shape)
    return pushed.rate - pushed.seconds / 100


def tuned(shape):
    """By the cross-entropy method, on goals that no score uses."""
    random = np.random.default_rng(0)
    candidates = random.uniform(LOWEST, HIGHEST, (2 * CANDIDATES, len(LOWEST)))
    with ProcessPoolExecutor() as pool:
        for seed in range(1, ROUNDS + 1):
            worths = [
                *pool.map(worth, candidates, *([each] * len(candidates) for each in (shape, seed)))
            ]
            best = candidates[np.argsort(worths)[-KEPT:]]
            drawn = random.normal(
                best.mean(axis=0), best.std(axis=0), (CANDIDATES - KEPT, len(LOWEST))
            )
            candidates = np.vstack([best, drawn.clip(LOWEST, HIGHEST)])
    return astuple(Script(*best.mean(axis=0).tolist()))[:-1]
