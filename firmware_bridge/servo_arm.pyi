from collections.abc import Sequence

from gibbsarm.controller.loop.arm import Arm
from gibbsarm.firmware_bridge.bus import Bus
from gibbsarm.firmware_bridge.calibration import ServoCalibration
from gibbsarm.firmware_bridge.servos.family import Inspection

class ServoArm(Arm):
    engaged: bool
    def __init__(
        self,
        bus: Bus,
        calibrations: Sequence[ServoCalibration],
        inspections: Sequence[Inspection],
        joint_count: int,
    ) -> None: ...
