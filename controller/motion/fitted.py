"""What a fit finds beyond the chain itself: the sensor's pose and lens, and how the links sag."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.rotations import Floats, from_rpy

UNDISTORTING_STEPS = 30


class Lens(NamedTuple):
    """A pinhole with one term of distortion, as OpenCV has them."""

    focal_pixels: float
    centre_x: float
    centre_y: float
    k1: float = 0.0

    def pixels(self, points_m: Floats) -> Floats:
        slopes = points_m[..., :2] / points_m[..., 2:]
        spread = 1 + self.k1 * np.square(slopes).sum(axis=-1, keepdims=True)
        return np.asarray(self.focal_pixels * spread * slopes + self[1:3])

    def ray(self, pixel: ArrayLike) -> Floats:
        slopes = seen = np.subtract(pixel, self[1:3]) / self.focal_pixels
        for _ in range(UNDISTORTING_STEPS):
            slopes = seen / max(1 + self.k1 * slopes @ slopes, 0.5)
        return np.append(slopes, 1)


@dataclass(frozen=True)
class Eye:
    """A sensor's frame in the arm's. A camera looks along z, with x to the right and y down."""

    xyz_m: tuple[float, ...] = (0.0, 0.0, 0.0)
    rpy_rad: tuple[float, ...] = (0.0, 0.0, 0.0)
    lens: Lens | None = None

    def view(self, points_m: ArrayLike) -> Floats:
        """What it reports of these points."""
        own_m = np.subtract(points_m, self.xyz_m) @ from_rpy(self.rpy_rad)
        return self.lens.pixels(own_m) if self.lens else np.asarray(own_m)

    def point_m(self, seen: ArrayLike, z_m: float = 0.0) -> Floats:
        """The other way round. A camera must be told the point's height."""
        if not self.lens:
            return np.asarray(self.xyz_m + np.asarray(seen) @ from_rpy(self.rpy_rad).T)
        ray, rise_m = from_rpy(self.rpy_rad) @ self.lens.ray(seen), z_m - self.xyz_m[2]
        if not ray[2] * rise_m > 0:
            raise BadInputError("the camera's line of sight there never comes to that height")
        return np.asarray(self.xyz_m + ray * rise_m / ray[2])


class Give(NamedTuple):
    """How far a link sags past its encoder, for each N·m of two kinds of load."""

    by_own_weight: float = 0.0
    by_a_kilogram_at_the_tip: float = 0.0
    usual_rad: float = 0.0  # which the joint's zero has already


@dataclass(frozen=True)
class Fitted:
    eye: Eye = Eye()
    marker_m: tuple[float, ...] = (0.0, 0.0, 0.0)  # what the sensor follows, in the tip's frame
    gives: tuple[Give, ...] = ()
    # How each joint's ticks became angles, which the fit depends on. Empty after a simulation.
    readings: tuple[tuple[float, ...], ...] = ()
    is_boxed: bool = False
