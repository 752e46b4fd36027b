import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.loop.arm import Arm

LAG_SECONDS: float
SERVO_KINDS: tuple[str, ...]

class SimulatedArm(Arm):
    state: Arrays
    def __init__(self, start_rad: ArrayLike, servo: str, rate_hz: float) -> None: ...
    def joints_rad(self) -> NDArray[np.float64]: ...
    def move(self, goals_rad: ArrayLike) -> None: ...
