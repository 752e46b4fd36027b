from collections.abc import Sequence
from struct import Struct
from typing import final

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.learning.controller import Controller
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.task import Task
from gibbsarm.controller.motion.guard import Guard

QUESTION: Struct

class OwnTask(Task):
    late_ticks: int
    episodes_left: int
    state: Arrays

@final
class JointTask(OwnTask):
    def __init__(
        self,
        controller: Controller,
        guard: Guard,
        clock: Clock,
        fds: tuple[int, int],
        is_frozen: bool,
        moved: Sequence[int],
    ) -> None: ...
