from enum import IntFlag

from numpy.typing import ArrayLike

from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.model import MotionLimits

MAX_BOXES: int

class Obstacle(IntFlag):
    TABLE = 1
    LINK = 2
    KEEP_OUT = 4

class Clearance:
    chain: Chain
    def __init__(self, chain: Chain, limits: MotionLimits) -> None: ...
    def gap_m(self, angles_rad: ArrayLike) -> float: ...
