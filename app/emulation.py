"""An emulated arm: byte-level servos on a pseudo-terminal, moved by the simulator."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.firmware_bridge.calibration import (
    LAST_TICK,
    RAD_PER_TICK,
    Calibration,
    ServoCalibration,
)
from gibbsarm.firmware_bridge.calibration_files import arm_file_text, lerobot_text
from gibbsarm.firmware_bridge.emulator.bus import EmulatedBus
from gibbsarm.firmware_bridge.emulator.servos import EMULATED_SERVOS
from gibbsarm.firmware_bridge.emulator.terminal import Adapter
from gibbsarm.firmware_bridge.kits import kit_for
from gibbsarm.sim.arm import LAG_SECONDS, SimulatedArm

PHYSICS_HZ = 500
# The hard stops lie this far beyond the model's limits.
OVERTRAVEL_RAD = 0.07
FOLDED_RAD = {"so101": (0.0, -1.763, 1.693, 1.2, 0.0)}


def made_up_calibration(model: ArmModel, bus: str | None = None) -> Calibration:
    """As LeRobot would record this arm: each range is centred on the joint's zero."""
    kit = kit_for(model)
    halves_rad = [max(-joint.lower_rad, joint.upper_rad) + OVERTRAVEL_RAD for joint in model.joints]
    servos = []
    for place, (name, servo_id) in enumerate(kit.servo_ids.items()):
        half_rad = halves_rad[place] if place < len(halves_rad) else 0.9
        half = min(round(half_rad / RAD_PER_TICK), LAST_TICK - 2048 - 20)
        offset = 700 - 131 * place
        servos.append(ServoCalibration(name, servo_id, 2048, 1, 2048 - half, 2048 + half, offset))
    return Calibration(tuple(servos), bus or kit.bus, model.name)


class EmulatedArm:
    """Runs in a thread within `with`. Inject faults through `servos`, `bus` and `adapter`."""

    def __init__(
        self,
        model: ArmModel,
        calibration: Calibration | None = None,
        start_rad: Sequence[float] | None = None,
    ) -> None:
        self.model = model
        self.calibration = (calibration or made_up_calibration(model)).for_model(model)
        if start_rad is None:
            start_rad = FOLDED_RAD.get(model.name) or home_pose(model, MotionLimits()).tolist()
        kind = EMULATED_SERVOS[self.calibration.bus or kit_for(model).bus]
        self.servos = {}
        for place, servo in enumerate(self.calibration.servos):
            angle_rad = start_rad[place] if place < len(start_rad) else 0.0
            tick = servo.zero_tick + servo.direction * angle_rad / RAD_PER_TICK
            self.servos[servo.id] = kind(servo, min(max(tick, servo.min_tick), servo.max_tick))
        self.bus = EmulatedBus(list(self.servos.values()))
        self.adapter = Adapter(self.bus, self.calibration.baud)
        self.port = self.adapter.port
        ticks = [servo.position_tick for servo in self.servos.values()]
        self._physics = SimulatedArm([t * RAD_PER_TICK for t in ticks], "realistic", PHYSICS_HZ)
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="emulator", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def unplug(self) -> None:
        self._unplugged.set()
        self._thread.join()

    @property
    def pose_rad(self) -> list[float]:
        joints = self.calibration.servos[: len(self.model.joints)]
        return [joint.angle_rad(self.servos[joint.id].position_tick) for joint in joints]

    def write_calibration(self, path: Path) -> Path:
        """As a LeRobot file if the name ends in .json, or else as an arm file."""
        as_text = lerobot_text if path.suffix == ".json" else arm_file_text
        path.write_text(as_text(self.calibration), "utf-8")
        return path

    def _serve(self) -> None:
        simulated_s = time.monotonic()
        try:
            while not self._unplugged.is_set():
                sent = self.adapter.wait(0.01)
                while simulated_s < time.monotonic():
                    self._step(silence_s=simulated_s - self.bus.heard_s)
                    simulated_s += 1 / PHYSICS_HZ
                if sent:
                    self.adapter.relay(sent)
        finally:
            self.adapter.close()

    def _step(self, silence_s: float) -> None:
        motors_rad, links_rad = (self._physics.state[part] for part in ("motors_rad", "links_rad"))
        servos, goals_rad = list(self.servos.values()), []
        drives = [servo.drive(silence_s) for servo in servos]
        for place, (servo, drive) in enumerate(zip(servos, drives, strict=True)):
            # A stop or a hand has put the joint somewhere else.
            if abs(servo.position_tick * RAD_PER_TICK - links_rad[place]) > 1e-9:
                motors_rad[place] = links_rad[place] = servo.position_tick * RAD_PER_TICK
            motor_tick = motors_rad[place] / RAD_PER_TICK
            goal_tick, speed = drive or (motor_tick, 0)
            goal_tick += servo.sag_ticks
            reach = speed * LAG_SECONDS
            goals_rad.append(min(max(goal_tick, motor_tick - reach), motor_tick + reach))
        self._physics.move([goal * RAD_PER_TICK for goal in goals_rad])
        for servo, drive, link_rad in zip(servos, drives, links_rad.tolist(), strict=True):
            if drive:
                low, high = servo.stops_tick
                servo.position_tick = min(max(link_rad / RAD_PER_TICK, low), high)
