"""Where on the table the things are that a sensor sees."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.settings.sensor import THING_NUMBERS, WEBCAM, SensorSettings

POINTER_PIXELS = 10


class Thing(NamedTuple):
    place_m: NDArray[np.float64]  # x and y
    turn_rad: float  # from x toward y


def things_in(
    sample: NDArray[np.float64],
    sensor: SensorSettings,
    model: ArmModel,
    limits: MotionLimits,
    source: str = "",
) -> tuple[Thing | None, ...]:
    """None for one that is not in view. There are none at all if pixels cannot be placed.

    `source` is what took the sample, if that was not the sensor's present one.
    """
    is_in_pixels = (source or sensor.source) == WEBCAM
    eye = model.fit.eye if model.fit and model.fit.eye.lens else None
    if sensor.extras % THING_NUMBERS or (is_in_pixels and not eye):
        return ()
    z_m = limits.table_under(model) + sensor.things_height_m

    def placed(x: float, y: float, turn_rad: float) -> Thing | None:
        if math.isnan(x + y + turn_rad):
            return None
        if not (eye and is_in_pixels):
            return Thing(np.array([x, y]), turn_rad)
        ahead = x + POINTER_PIXELS * math.cos(turn_rad), y + POINTER_PIXELS * math.sin(turn_rad)
        try:
            place_m, ahead_m = (eye.point_m(pixel, z_m)[:2] for pixel in ((x, y), ahead))
        except BadInputError:  # above the horizon
            return None
        return Thing(place_m, math.atan2(*(ahead_m - place_m)[::-1]))

    rows = sample[sensor.dimensions : sensor.width].reshape(-1, THING_NUMBERS)
    return tuple(placed(*row) for row in rows.tolist())
