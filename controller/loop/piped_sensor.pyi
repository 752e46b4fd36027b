from struct import Struct

from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.sensor import Sensor

SAMPLE: Struct

class PipedSensor(Sensor):
    def __init__(
        self,
        dimensions: int,
        max_age_s: float,
        joint_count: int,
        clock: Clock,
        fds: tuple[int, int],
    ) -> None: ...
