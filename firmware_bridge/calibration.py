"""How servo readings map to joint angles, and where the joints may go."""

import dataclasses
import math
from dataclasses import dataclass

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.guard import STOP_MARGIN_RAD
from gibbsarm.controller.motion.model import ArmModel, Joint
from gibbsarm.firmware_bridge.wire import MAX_SERVOS

LAST_TICK = 4095
LAST_ANALOG_READING = 1023
# Of a zero that was set by eye, unless the file says otherwise.
USUAL_DOUBT_DEGREES = 1.0


@dataclass(frozen=True)
class ServoCalibration:
    """Ticks are as the servo reports them, with its homing offset already applied."""

    name: str
    id: int = bounded(1, 0, 252)
    zero_tick: float = bounded(2048.0, 0, LAST_TICK)
    direction: int = bounded(1, -1, 1)
    min_tick: int = bounded(0, 0, LAST_TICK)
    max_tick: int = bounded(LAST_TICK, 0, LAST_TICK)
    homing_offset: int = bounded(0, -(2**20), 2**20)
    drive_mode: int = bounded(0, 0, 1)
    rest_tick: int | None = None
    tick_degrees: float = bounded(360 / 4096, 0.001, 1)
    feedback: tuple[float, ...] | None = None  # analog readings at min_tick and max_tick
    doubt_degrees: float | None = bounded(None, 0, 180)

    def __post_init__(self) -> None:
        try:
            checks.check_bounds(self)
            if self.rest_tick is not None:
                checks.whole_number("rest_tick", self.rest_tick, self.min_tick, self.max_tick)
            if self.feedback is not None:
                ends = checks.numbers("feedback", self.feedback, 2, 0, LAST_ANALOG_READING)
                if abs(ends[0] - ends[1]) < 10:
                    raise BadInputError("the two feedback readings must differ by at least 10")
                object.__setattr__(self, "feedback", ends)
            if self.direction == 0:
                raise BadInputError("direction must be 1 or -1")
            if self.min_tick >= self.max_tick:
                raise BadInputError(
                    f"its range, {self.min_tick} to {self.max_tick}, is empty: "
                    "recalibrate, sweeping this joint to both of its stops"
                )
        except BadInputError as error:
            raise BadInputError(f"servo {self.name!r}: {error}") from None

    @property
    def tick_rad(self) -> float:
        return self.tick_degrees * math.pi / 180

    def angle_rad(self, tick: float) -> float:
        return (tick - self.zero_tick) * (self.direction * self.tick_rad)

    def tick_at(self, angle_rad: float) -> float:
        return self.zero_tick + angle_rad / (self.direction * self.tick_rad)

    @property
    def doubt_rad(self) -> float:
        doubt_degrees = USUAL_DOUBT_DEGREES if self.doubt_degrees is None else self.doubt_degrees
        return doubt_degrees * math.pi / 180


@dataclass(frozen=True)
class Calibration:
    """`bus` and `arm` are empty where the file does not say, as LeRobot's do not."""

    servos: tuple[ServoCalibration, ...]
    bus: str = ""
    arm: str = ""
    baud: int = bounded(1_000_000, 300, 10_000_000)
    table_z_m: float | None = bounded(None, -100, 100)
    # LeRobot copies the ranges into the servos, where they can be compared.
    ranges_in_servos: bool = False
    # Someone has vouched that every pose within the ranges is safe, so no model is needed.
    safe_box: bool = False
    # As LeRobot leaves them, until `zeros.fitted` places them and lists what it finds.
    zeros_at_mid_range: bool = False
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        if not isinstance(self.safe_box, bool):
            raise BadInputError(f"safe_box must be true or false, not {self.safe_box!r}")
        if not 1 <= len(self.servos) <= MAX_SERVOS:
            raise BadInputError(f"an arm has 1 to {MAX_SERVOS} servos, not {len(self.servos)}")
        if len(set(self.ids)) < len(self.ids):
            raise BadInputError(f"two servos share an ID: {self.ids}")

    @property
    def ids(self) -> list[int]:
        return [servo.id for servo in self.servos]

    def box_model(self, where: str) -> ArmModel:
        """An arm of unknown shape, with a joint for each servo."""
        if not self.safe_box:
            raise BadInputError(
                f"{where} has no safe box. With no URDF nothing guards against collisions, so "
                "record one with `gibbsarm teach --safe-box`"
            )
        joints = (Joint(s.name, (0, 0, 0), (0, 0, 0), (0, 0, 1), -13, 13) for s in self.servos)
        return self.narrow(ArmModel(self.arm, tuple(joints))).as_drawn()

    def for_model(self, model: ArmModel) -> "Calibration":
        """The same, with the model's joints first and in its order, and then its jaw."""
        if self.arm and self.arm != model.name:
            raise BadInputError(f"the arm file is for {self.arm!r}, not {model.name!r}: use --arm")
        by_name = {servo.name: servo for servo in self.servos}
        if missing := [joint.name for joint in model.joints if joint.name not in by_name]:
            raise BadInputError(
                f"the calibration has no servo for {', '.join(missing)} of {model.name}; it has "
                f"{', '.join(by_name)}. Check --arm, or record the arm with `gibbsarm teach`"
            )
        joints = [by_name.pop(joint.name) for joint in model.joints]
        if len({servo.rest_tick is None for servo in joints}) > 1:
            raise BadInputError("give rest_tick for every joint, or for none")
        others = sorted(by_name.values(), key=lambda s: not model.jaw or s.name != model.jaw.name)
        return dataclasses.replace(self, servos=(*joints, *others))

    def readings(self, model: ArmModel) -> tuple[tuple[float, ...], ...]:
        """For each joint, all that decides which angle its encoder's place is taken for."""
        joints = self.for_model(model).servos[: len(model.joints)]
        return tuple((s.zero_tick, s.direction * s.tick_degrees, s.homing_offset) for s in joints)

    def narrow(self, model: ArmModel) -> ArmModel:
        """The model, with each joint held to the tighter of its own and the servo's range."""
        servos = {servo.name: servo for servo in self.servos}
        chain = list(model.chain)
        for place, joint in enumerate(chain):
            if joint.axis is not None:
                servo = servos[joint.name]
                low, high = sorted(map(servo.angle_rad, (servo.min_tick, servo.max_tick)))
                chain[place] = dataclasses.replace(
                    joint,
                    lower_rad=max(joint.lower_rad, low + STOP_MARGIN_RAD),
                    upper_rad=min(joint.upper_rad, high - STOP_MARGIN_RAD),
                    doubt_rad=servo.doubt_rad,
                )
        return dataclasses.replace(model, chain=tuple(chain))
