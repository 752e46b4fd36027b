"""A checked arm on a bus, and the only code that turns its torque on."""

import statistics

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.errors import HardwareError
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.firmware_bridge.calibration import Calibration
from gibbsarm.firmware_bridge.checkup import VOLTAGE_MARGIN_V, Checkup, check_servos
from gibbsarm.firmware_bridge.drivers.driver import Driver

# The supply is sagging below this share of what it gave at rest.
SAG_SHARE = 0.85


class Connection:
    """`calibration` lists the joints' servos first. Making one only reads from the bus."""

    def __init__(self, bus: Driver, calibration: Calibration, joint_count: int) -> None:
        self.bus, self.calibration = bus, calibration
        self.joints = calibration.servos[:joint_count]
        self.checkup = self._checked()
        self.arm = bus.make_arm(calibration.servos, self.checkup.servos, joint_count)

    def _checked(self) -> Checkup:
        checkup = check_servos(self.bus, self.calibration.ids, self.calibration)
        checkup.insist()
        return checkup

    def check_again(self) -> None:
        self.checkup = self._checked()

    @property
    def pose_rad(self) -> NDArray[np.float64]:
        """As of the last check."""
        pairs = zip(self.joints, self.checkup.servos, strict=False)
        return np.array([joint.angle_rad(found.position_tick) for joint, found in pairs])

    @property
    def taught_rest_rad(self) -> NDArray[np.float64] | None:
        angles = [j.angle_rad(j.rest_tick) for j in self.joints if j.rest_tick is not None]
        return np.array(angles) if angles else None

    @property
    def was_holding(self) -> bool:
        """Whether any joint had torque at the last check, and so may be holding the arm up."""
        return any(found.torque_on for found in self.checkup.servos[: len(self.joints)])

    @property
    def is_measured(self) -> bool:
        """Or else some angles are only what was commanded."""
        return all(found.is_measured for found in self.checkup.servos[: len(self.joints)])

    @property
    def least_voltage_v(self) -> float:
        weakest = min(self.checkup.servos, key=lambda found: found.voltage_v or 0)
        if weakest.voltage_v is None:
            return 0.0
        return max(SAG_SHARE * weakest.voltage_v, weakest.voltage_range_v[0] + VOLTAGE_MARGIN_V)

    def temperatures_c(self) -> dict[int, float]:
        """For each servo that answers, the median of three readings, since one may be wild."""
        temperatures = {}
        for servo_id in self.calibration.ids:
            readings = [self.bus.temperature_c(servo_id) for _ in range(3)]
            if None not in readings:
                temperatures[servo_id] = statistics.median(reading or 0 for reading in readings)
        return temperatures

    def is_all_limp(self) -> bool:
        self.bus.greet()
        found = [self.bus.inspect(joint.id, joint) for joint in self.joints]
        return all(each and not each.torque_on for each in found)

    def engage(self, limits: MotionLimits) -> NDArray[np.float64]:
        """Set gentle caps, then goal = present, and only then torque. Returns the pose held."""
        self.bus.set_caps(self.calibration.servos, self.checkup.servos, limits)
        limp = [found.id for found in self.checkup.servos if not found.torque_on]
        # A hand may have moved the arm since the last look.
        self.check_again()
        goals = {
            found.id: min(max(found.position_tick, found.min_tick), found.max_tick)
            for found in self.checkup.servos
        }
        try:
            self.bus.hold(goals)
        except HardwareError:
            self.bus.torque_off(limp)
            raise
        self.arm.engaged = True
        return np.array([joint.angle_rad(goals[joint.id]) for joint in self.joints])

    def set_watchdog(self, *, armed: bool) -> None:
        self.bus.set_watchdog(self.calibration.ids, armed)

    def release(self) -> list[int]:
        """Torque off, with no goal after it. Returns the servos that did not confirm."""
        self.arm.engaged = False
        return self.bus.torque_off(self.calibration.ids)
