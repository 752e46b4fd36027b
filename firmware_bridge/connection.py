"""A checked arm on a bus, and the only code that turns its torque on."""

import statistics
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.errors import HardwareError
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.firmware_bridge.bus import Bus
from gibbsarm.firmware_bridge.calibration import Calibration
from gibbsarm.firmware_bridge.checkup import VOLTAGE_MARGIN_V, Checkup, check_servos
from gibbsarm.firmware_bridge.servo_arm import ServoArm
from gibbsarm.firmware_bridge.servos.family import Register

# The supply is sagging below this share of what it gave at rest.
SAG_SHARE = 0.85


class Connection:
    """`calibration` lists the joints' servos first. Making one only reads from the bus."""

    def __init__(self, bus: Bus, calibration: Calibration, joint_count: int) -> None:
        self.bus, self.calibration = bus, calibration
        self.joints = calibration.servos[:joint_count]
        self.checkup = self._checked()
        self.arm = ServoArm(bus, calibration.servos, self.checkup.servos, joint_count)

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
    def least_voltage_v(self) -> float:
        weakest = min(self.checkup.servos, key=lambda found: found.voltage_v)
        return max(SAG_SHARE * weakest.voltage_v, weakest.voltage_range_v[0] + VOLTAGE_MARGIN_V)

    def temperatures_c(self) -> dict[int, float]:
        """For each servo that answers, the median of three readings, since one may be wild."""
        temperatures = {}
        for servo_id in self.calibration.ids:
            readings = [self.bus.read(servo_id, self.bus.family.temperature) for _ in range(3)]
            if None not in readings:
                temperatures[servo_id] = statistics.median(reading or 0 for reading in readings)
        return temperatures

    def engage(self, limits: MotionLimits) -> NDArray[np.float64]:
        """Set gentle caps, then goal = present, and only then torque. Returns the pose held."""
        family, servos = self.bus.family, self.checkup.servos
        self.set_watchdog(armed=False)
        caps = {found.id: family.caps(found, limits) for found in servos}
        for register in caps[servos[0].id]:
            self._set(register, {servo_id: own[register] for servo_id, own in caps.items()})
        # A hand may have moved the arm since the last look.
        limp = [found.id for found in servos if not found.torque_on]
        self.check_again()
        goals = {
            found.id: min(max(found.position_tick, found.min_tick), found.max_tick)
            for found in self.checkup.servos
        }
        try:
            self._set(family.goal, goals)
            self._set(family.torque, dict.fromkeys(goals, 1))
        except HardwareError:
            self.bus.torque_off(limp)
            raise
        self.arm.engaged = True
        return np.array([joint.angle_rad(goals[joint.id]) for joint in self.joints])

    def set_watchdog(self, *, armed: bool) -> None:
        """Arming also clears an earlier trip, which would make the servos ignore goals."""
        family = self.bus.family
        if family.watchdog:
            for value in (0, family.watchdog_half_second) if armed else (0,):
                self._set(family.watchdog, dict.fromkeys(self.calibration.ids, value))

    def release(self) -> list[int]:
        """Torque off, with no goal after it. Returns the servos that did not confirm."""
        self.arm.engaged = False
        return self.bus.torque_off(self.calibration.ids)

    def _set(self, register: Register, values: Mapping[int, int]) -> None:
        if refused := self.bus.write(register, values):
            raise HardwareError(
                f"servo {', '.join(map(str, refused))} did not take its {register.name}: "
                "check its cable and the supply"
            )
