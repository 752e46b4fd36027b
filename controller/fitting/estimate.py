"""Finds a linkage's corrections by Levenberg and Marquardt's method, with wild samples ignored."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.fitting.linkage import DELAY, SENSOR, Linkage
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.rotations import Floats

# Errors are taken to follow Student's t with this many degrees of freedom.
FREEDOM = 6.0
# By the sample's dimensions: the median length of a normal error, and the least noise believed.
MEDIAN_LENGTH, LEAST_NOISE = {2: 1.177, 3: 1.538}, {2: 0.5, 3: 3e-4}
# In steps of the prior: the most that one move may be, and the damping at which none is found.
LONGEST_STEP, MOST_DAMPING = 3.0, 1e9
SETTLED_COST = 0.05
# A fit takes up most of an error that lasts, and leaves about one part in so many to be seen.
UNFITTED = 4.0


class Misses(NamedTuple):
    """For each sighting, what was seen less what was expected, and the slopes of the latter."""

    errors: Floats
    slopes: Floats
    squares: Floats

    @property
    def noise(self) -> float:
        dimensions = self.errors.shape[1]
        middle = float(np.sqrt(np.median(self.squares)))
        return max(middle / MEDIAN_LENGTH[dimensions], LEAST_NOISE[dimensions])

    @property
    def weights(self) -> Floats:
        spreads = FREEDOM * self.noise**2 + self.squares[:, None]
        return np.asarray((FREEDOM + self.errors.shape[1]) / spreads)

    def cost(self, noise: float) -> float:
        """Minus twice the logarithm of their likelihood."""
        tails = np.log1p(self.squares / (FREEDOM * noise**2)).sum()
        return float(
            (FREEDOM + self.errors.shape[1]) * tails + 2 * self.errors.size * np.log(noise)
        )


@dataclass(frozen=True)
class Estimate:
    """`doubts` say how large each correction was expected to be. With 0, it is not looked for."""

    linkage: Linkage
    sightings: Sightings
    doubts: Floats
    corrections: Floats
    loads: Floats | float = 0.0  # on each joint at each sighting
    repeats: float = 1.0  # how many sightings tell as much as one whose error is its own

    @cached_property
    def misses(self) -> Misses:
        delay_s, seen = self.corrections[SENSOR, DELAY], self.sightings
        motion = seen.poses_rad(delay_s), seen.speeds_rad_s(delay_s)
        views, slopes = self.linkage.views(self.corrections, *motion, self.loads)
        errors = seen.samples - views
        return Misses(errors, slopes, np.square(errors).sum(axis=1))

    @property
    def steps(self) -> Floats:
        """The corrections that are looked for, each over its doubt."""
        return np.asarray(self.corrections[self.doubts > 0] / self.doubts[self.doubts > 0])

    def cost(self, noise: float | None = None) -> float:
        return self.misses.cost(noise or self.misses.noise) / self.repeats + float(
            self.steps @ self.steps
        )

    @cached_property
    def evidence(self) -> tuple[Floats, Floats]:
        """The data's curvature in `steps`, and its pull on them."""
        errors, slopes, _ = self.misses
        roots, is_free = np.sqrt(self.misses.weights / self.repeats), self.doubts > 0
        rows = (slopes[:, :, is_free] * roots[..., None]).reshape(errors.size, -1)
        rows *= self.doubts[is_free]
        return rows.T @ rows, rows.T @ (errors * roots).ravel()

    @property
    def covariance(self) -> Floats:
        """Of the corrections that are looked for."""
        doubts = self.doubts[self.doubts > 0]
        inverse = np.linalg.inv(self.evidence[0] + np.eye(len(doubts)))
        return np.asarray(inverse * np.outer(doubts, doubts))

    def only(self, kept: NDArray[np.bool_]) -> Self:
        loads = self.loads[kept] if isinstance(self.loads, np.ndarray) else 0.0
        return dataclasses.replace(self, sightings=self.sightings[kept], loads=loads)

    def sobered(self) -> Self:
        """An error that lasts, as when a marker is half hidden, must not count at every sample."""
        pulls = self.misses.errors * self.misses.weights
        sums = [
            pulls[self.sightings.moves == move].sum(axis=0) for move in set(self.sightings.moves)
        ]
        repeats = UNFITTED * np.square(sums).sum() / (np.square(pulls).sum() + 1e-18)
        return dataclasses.replace(self, repeats=max(float(repeats), 1.0))

    def doubting(self, doubts: Floats) -> Self:
        return dataclasses.replace(self, doubts=doubts, corrections=self.corrections * (doubts > 0))

    def improved(self, tries: int = 40) -> Self:
        best, damping, is_free = self, 1.0, self.doubts > 0
        for _ in range(tries):
            (curvature, pull), noise = best.evidence, best.misses.noise
            move = np.linalg.solve(curvature + damping * np.eye(len(pull)), pull - best.steps)
            corrections = best.corrections.copy()
            corrections[is_free] += (
                move * self.doubts[is_free] / max(np.abs(move).max() / LONGEST_STEP, 1)
            )
            trial = dataclasses.replace(best, corrections=corrections)
            if (gain := best.cost(noise) - trial.cost(noise)) > 0:
                best, damping = trial, max(damping / 4, 1.0)
            else:
                damping *= 8
            if abs(gain) < SETTLED_COST or damping > MOST_DAMPING:
                break
        return best
