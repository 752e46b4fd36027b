"""Turn toward the strongest light, knowing only how bright it is: gibbsarm learn light.toml"""

import math
from collections.abc import Sequence

from gibbsarm.outside.tasks import Reading


class TowardLight:
    joints = ("shoulder_pan", "wrist_flex")
    state_low = (-1.92, -1.66)
    state_high = (1.92, 1.66)

    def observe(self, arm: Reading) -> Sequence[float]:
        return arm.joints_rad[0], arm.joints_rad[3]

    def reward(self, arm: Reading) -> float:
        return arm.sensor[0]

    def done(self, arm: Reading) -> bool:
        return False  # the longer in the light, the better


def simulated_lux(joints_rad: Sequence[float]) -> float:
    """Stands in for a light sensor on the wrist: a dim lamp close by, and a bright one farther."""
    facing_rad = joints_rad[0], joints_rad[3]
    lamps = ((-0.3, 0.1), 400), ((0.9, -0.6), 1000)
    return 50 + sum(lux * math.exp(-4 * math.dist(facing_rad, at) ** 2) for at, lux in lamps)
