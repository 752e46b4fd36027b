"""Where the tip is once the links have sagged as a fit found them to."""

import dataclasses

import numpy as np

from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.model import ArmModel, Link, MotionLimits
from gibbsarm.controller.motion.rotations import Floats
from gibbsarm.controller.motion.sag import Sag

UNDOING_STEPS = 4


class Loads:
    """The torques on each joint from the arm's own weight, and from a kilogram at its tip."""

    def __init__(self, model: ArmModel) -> None:
        links = [*[Link()] * (len(model.chain) - 1), Link(mass_kg=1.0)]
        chain = (dataclasses.replace(j, link=k) for j, k in zip(model.chain, links, strict=True))
        models = model, dataclasses.replace(model, chain=tuple(chain))
        self._weights = [Sag(each, Chain(each), MotionLimits(), 1, None) for each in models]

    def __call__(self, poses_rad: Floats) -> Floats:
        rows = np.atleast_2d(poses_rad)
        torques_nm = np.dstack([[*map(each.torques_nm, rows)] for each in self._weights])
        return torques_nm.reshape(*np.shape(poses_rad), 2)


class Hanging:
    """With no fit, this is the model's own tip."""

    def __init__(self, model: ArmModel) -> None:
        self._loads, self._chain = Loads(model), Chain(model)
        self._marker_m = model.fit.marker_m if model.fit else (0.0, 0.0, 0.0)
        self._gives = np.reshape(model.fit.gives if model.fit else (), (-1, 3))

    def _sags_rad(self, poses_rad: Floats) -> Floats | float:
        if not self._gives.any():
            return 0.0
        sags_rad = (self._loads(poses_rad) * self._gives[:, :2]).sum(axis=-1)
        return np.asarray(sags_rad - self._gives[:, 2])

    def links_rad(self, pose_rad: Floats) -> Floats:
        return np.subtract(pose_rad, self._sags_rad(pose_rad))

    def readings_rad(self, links_rad: Floats) -> Floats:
        """The other way round, for many poses."""
        poses_rad = links_rad
        for _ in range(UNDOING_STEPS):
            poses_rad = links_rad + self._sags_rad(poses_rad)
        return poses_rad

    def tip_m(self, pose_rad: Floats) -> Floats:
        return self._chain.tip_m(self.links_rad(pose_rad))

    def marker_m(self, pose_rad: Floats) -> Floats:
        """What the sensor follows."""
        turn = self._chain.tip_rotation(self.links_rad(pose_rad))
        return np.asarray(self.tip_m(pose_rad) + turn @ self._marker_m)
