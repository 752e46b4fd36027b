"""Rotations as NumPy matrices, for work outside the loop."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
AXES = np.eye(3)


def about(axis: Floats, angles_rad: ArrayLike) -> Floats:
    """A matrix for each angle about a unit axis."""
    x, y, z = axis
    across = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    angles = np.asarray(angles_rad)[..., None, None]
    return np.asarray(AXES + np.sin(angles) * across + (1 - np.cos(angles)) * (across @ across))


def from_rpy(rpy_rad: tuple[float, ...]) -> Floats:
    roll, pitch, yaw = map(about, AXES, rpy_rad)
    return np.asarray(yaw @ pitch @ roll)


def to_rpy(rotation: Floats) -> tuple[float, ...]:
    """The yaw is undone first, so that roll makes up for it at a right angle of pitch."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    rest = about(AXES[2], -yaw) @ rotation
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def basis_along(direction: ArrayLike) -> Floats:
    """Three unit rows at right angles, the last of which is this direction."""
    along = np.divide(direction, np.linalg.norm(direction))
    across = np.cross(AXES[np.abs(along).argmin()], along)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(along, across), along])
