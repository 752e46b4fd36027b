import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.learning.controller import Controller
from gibbsarm.controller.loop.task import Task
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.controller.tasks.settings import ReachSettings

class Reaching(Task):
    goals_m: NDArray[np.float64]
    def __init__(
        self,
        controller: Controller,
        model: ArmModel,
        guard: Guard,
        settings: ReachSettings,
        rate_hz: float,
        targets_m: NDArray[np.float64],
    ) -> None: ...
