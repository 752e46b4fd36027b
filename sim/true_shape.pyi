import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.sim.damage import Damage

class TrueShape:
    model: ArmModel
    state: Arrays
    def __init__(self, model: ArmModel, damage: Damage, start_rad: ArrayLike) -> None: ...
    def freeze_like(self, saved: Arrays) -> None: ...
    def points_m(self, pose_rad: ArrayLike) -> NDArray[np.float64]: ...
    def links_rad(self, pose_rad: ArrayLike) -> NDArray[np.float64]: ...
