from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.sensor import Sensor
from gibbsarm.sim.world import World

IMAGE_PIXELS: tuple[int, int]

@final
class SimulatedSensor(Sensor):
    world: World
    def __init__(self, world: World, clock: Clock, seed: int, settings: Any) -> None: ...
    def true_things(self) -> NDArray[np.float64]: ...
    def true_value(self, pose_rad: ArrayLike) -> NDArray[np.float64]: ...
    def sees(self, pose_rad: ArrayLike) -> bool: ...
