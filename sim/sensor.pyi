import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.sensor import Sensor
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.sim.arm import SimulatedArm
from gibbsarm.sim.damage import Damage

IMAGE_PIXELS: tuple[int, int]

class SimulatedSensor(Sensor):
    def __init__(
        self,
        arm: SimulatedArm,
        model: ArmModel,
        damage: Damage,
        clock: Clock,
        seed: int,
        *,
        is_camera: bool,
        noise: float,
        delay_s: float,
        max_age_s: float,
    ) -> None: ...
    def freeze_like(self, saved: Arrays) -> None: ...
    def true_value(self, pose_rad: ArrayLike) -> NDArray[np.float64]: ...
    def sees(self, pose_rad: ArrayLike) -> bool: ...
    def points_m(self, pose_rad: ArrayLike) -> NDArray[np.float64]: ...
