"""Chooses where to move for a fit, while the model that would keep the arm safe is in doubt."""

import dataclasses
import itertools
import math
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.fitting.starts import with_joints
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.clearance import Clearance
from gibbsarm.controller.motion.model import ArmModel, MotionLimits, Solid
from gibbsarm.controller.motion.rotations import Floats
from gibbsarm.controller.motion.shapes import ORIGIN

# Before a fit, the arm keeps clear even if its zeros are this far out and a tool this long is on.
UNFITTED_RAD, UNFITTED_TOOL_M = math.radians(5), 0.05
FITTED_RAD, FITTED_TOOL_M = math.radians(2), 0.015
CANDIDATES, CHECKED_RAD = 300, 0.04
LONGEST_MOVE_RAD, LEAST_MOVE_RAD = 1.6, 0.15
# What starting and stopping cost, as so much travel.
EASING_RAD = 0.6
# Poses are alike for a sensor if their tips are this near, in shares of the arm's length, and
# their joints this near. With none alike, the tip is taken to be in view by this weight.
ALIKE_SHARE, ALIKE_RAD, HOPE = 0.2, 1.5, 0.01


def _wary(model: ArmModel, limits: MotionLimits, doubt_rad: float, tool_m: float) -> Clearance:
    joints = (dataclasses.replace(j, doubt_rad=max(j.doubt_rad, doubt_rad)) for j in model.joints)
    *chain, tip = (model := with_joints(model, joints)).chain
    link = dataclasses.replace(tip.link, solids=(*tip.link.solids, Solid((ORIGIN,), tool_m)))
    chain.append(dataclasses.replace(tip, link=link))
    return Clearance(dataclasses.replace(model, chain=tuple(chain)), limits)


class Survey:
    """Every move is straight, and every pose has a straight way home."""

    def __init__(
        self, guarded: ArmModel, limits: MotionLimits, home_rad: Floats, seed: int
    ) -> None:
        self._guarded, self._limits, self._home_rad = guarded, limits, home_rad
        self._random, self.visited_rad = np.random.default_rng(seed), [home_rad]
        self._shape, everywhere = guarded, range(len(home_rad))
        self._suspects = self._suspected(guarded, everywhere, UNFITTED_RAD, UNFITTED_TOOL_M)

    def trust(self, fitted: ArmModel, either_way: Collection[int]) -> None:
        """The guard still has the old model, and would stop what that calls unsafe."""
        self._shape = fitted
        self._suspects = self._suspected(fitted, either_way, FITTED_RAD, FITTED_TOOL_M)
        self._suspects += self._suspected(self._guarded, (), FITTED_RAD, 0)

    def _suspected(
        self, model: ArmModel, either_way: Collection[int], doubt_rad: float, tool_m: float
    ) -> list[tuple[Clearance, Floats]]:
        """Those joints may turn the wrong way, unless the arm could not then stand at home."""
        wary = _wary(model, self._limits, doubt_rad, tool_m)
        signs = ((1, -1) if place in either_way else (1,) for place in range(len(model.joints)))
        as_drawn, *ways = np.array([*itertools.product(*signs)])
        gap_m = Clearance(model.as_drawn(), self._limits).gap_m
        ways = [way for way in ways if gap_m(way * self._home_rad, 0) >= -UNFITTED_TOOL_M]
        return [(wary, way) for way in (as_drawn, *ways)]

    def _is_clear(self, *ends_rad: Floats) -> bool:
        """From the first pose, straight to each of the others."""
        if self._guarded.is_boxed:
            return True
        first_rad, *others_rad = ends_rad
        for wary, way in self._suspects:
            least_m = min(wary.gap_m(way * self._home_rad, 0), 0)
            if wary.gap_m(way * first_rad, 0) < least_m:
                return False
        for (wary, way), end_rad in itertools.product(self._suspects, others_rad):
            least_m = min(wary.gap_m(way * pose, 0) for pose in (self._home_rad, end_rad))
            steps = math.ceil(np.abs(end_rad - first_rad).max() / CHECKED_RAD)
            poses_rad = way * np.linspace(first_rad, end_rad, steps, endpoint=False)
            if any(wary.gap_m(pose, 0) < least_m for pose in poses_rad):
                return False
        return True

    def _looks(self, poses_rad: Floats) -> Floats:
        tips_m = np.array([*map(Chain(self._shape).tip_m, poses_rad)])
        return np.hstack(
            [tips_m / (ALIKE_SHARE * self._shape.length_m or 1), poses_rad / ALIKE_RAD]
        )

    def next_poses(
        self, here_rad: Floats, passed_rad: Floats, was_seen: NDArray[np.bool_], most_rad: float
    ) -> Iterator[Floats]:
        """Best first: new, likely to be in view, and within that much travel there and home."""
        lower, upper = np.array([self._guarded.lower_rad, self._guarded.upper_rad])
        # Ends of ranges tell the most, but a tight spot may leave room only near home.
        shares = self._random.beta(0.5, 0.5, (CANDIDATES, len(lower)))
        poses_rad = lower + (upper - lower) * (0.03 + 0.94 * shares)
        poses_rad += (self._home_rad - poses_rad) * self._random.random((CANDIDATES, 1)) ** 3
        poses_rad = poses_rad.clip(here_rad - LONGEST_MOVE_RAD, here_rad + LONGEST_MOVE_RAD)
        out_rad, back_rad = (
            np.abs(poses_rad - end).max(axis=1) for end in (here_rad, self._home_rad)
        )
        looks = self._looks(poses_rad)[:, None]
        novelty = np.linalg.norm(looks - self._looks(np.array(self.visited_rad)), axis=2).min(
            axis=1
        )
        novelty *= np.linalg.norm(poses_rad - here_rad, axis=1) / (out_rad + EASING_RAD)
        likeness = np.exp(-np.square(looks - self._looks(passed_rad)).sum(axis=2) / 2)
        in_view = (likeness @ was_seen + HOPE) / (likeness.sum(axis=1) + HOPE)
        fits = (out_rad > LEAST_MOVE_RAD) & (out_rad + back_rad + 2 * EASING_RAD <= most_rad)
        for place in np.argsort(-novelty * in_view**2):
            if fits[place] and self._is_clear(poses_rad[place], here_rad, self._home_rad):
                yield poses_rad[place]
