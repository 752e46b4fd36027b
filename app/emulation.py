"""An emulated arm: byte-level servos on a pseudo-terminal, moved by the simulator."""

import math
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.firmware_bridge.calibration import Calibration, ServoCalibration
from gibbsarm.firmware_bridge.calibration_files import arm_file_text, lerobot_text
from gibbsarm.firmware_bridge.drivers import DRIVERS
from gibbsarm.firmware_bridge.emulator import EMULATORS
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
    driver = DRIVERS[bus or kit.bus]
    tick_rad, last_tick = math.radians(driver.tick_degrees), driver.tick_range[1]
    zero = (last_tick + 1) // 2
    halves_rad = [max(-joint.lower_rad, joint.upper_rad) + OVERTRAVEL_RAD for joint in model.joints]
    servos = []
    for place, (name, servo_id) in enumerate(kit.servo_ids.items()):
        half_rad = halves_rad[place] if place < len(halves_rad) else 0.9
        half = min(round(half_rad / tick_rad), last_tick - zero - 20)
        offset = 100 - 19 * place  # any will do, as long as the host does not apply it again
        servos.append(
            ServoCalibration(
                name,
                servo_id,
                zero,
                1,
                zero - half,
                zero + half,
                offset,
                tick_degrees=driver.tick_degrees,
            )
        )
    return Calibration(tuple(servos), driver.name, model.name, driver.baud_rates[0])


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
        bus = checks.choice("emulated bus", self.calibration.bus or kit_for(model).bus, EMULATORS)
        bus_kind, kind = EMULATORS[bus]
        self.servos = {}
        for place, servo in enumerate(self.calibration.servos):
            angle_rad = start_rad[place] if place < len(start_rad) else 0.0
            tick = servo.zero_tick + servo.direction * angle_rad / servo.tick_rad
            self.servos[servo.id] = kind(servo, min(max(tick, servo.min_tick), servo.max_tick))
        self.bus = bus_kind(list(self.servos.values()))
        self.adapter = Adapter(self.bus, self.calibration.baud)
        self.port = self.adapter.port
        self._tick_rad = self.calibration.servos[0].tick_rad
        ticks = [servo.position_tick for servo in self.servos.values()]
        self._physics = SimulatedArm([t * self._tick_rad for t in ticks], "realistic", PHYSICS_HZ)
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
        if path.suffix == ".json" and self.calibration.bus == "lx16a":
            raise BadInputError("LeRobot has no format for these servos: name a .toml file")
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
            if abs(servo.position_tick * self._tick_rad - links_rad[place]) > 1e-9:
                motors_rad[place] = links_rad[place] = servo.position_tick * self._tick_rad
            motor_tick = motors_rad[place] / self._tick_rad
            goal_tick, speed = drive or (motor_tick, 0)
            goal_tick += servo.sag_ticks
            reach = speed * LAG_SECONDS
            goals_rad.append(min(max(goal_tick, motor_tick - reach), motor_tick + reach))
        self._physics.move([goal * self._tick_rad for goal in goals_rad])
        for servo, drive, link_rad in zip(servos, drives, links_rad.tolist(), strict=True):
            if drive:
                low, high = servo.stops_tick
                servo.position_tick = min(max(link_rad / self._tick_rad, low), high)
