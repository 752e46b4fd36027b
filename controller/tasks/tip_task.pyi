from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.learning.controller import Controller
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.task import Task
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.tasks.own_task import OwnTask

@final
class Gliding(Task):
    gave_up: bool
    pose_rad: NDArray[np.float64]
    def __init__(self, guard: Guard, rate_hz: float) -> None: ...
    def head_for(self, pose_rad: NDArray[np.float64], ticks: int) -> None: ...

@final
class TipTask(OwnTask):
    openings: tuple[float, float]
    def __init__(
        self,
        controller: Controller,
        guard: Guard,
        clock: Clock,
        fds: tuple[int, int],
        is_frozen: bool,
        ticks_per_decision: int,
        openings: Sequence[float],
        step_cost: float,
        jaw_span_rad: float,
    ) -> None: ...
