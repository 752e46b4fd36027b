"""Read-only checks that an arm is fit to move. Every finding comes with its remedy."""

import time
from dataclasses import dataclass, field

from gibbsarm.controller.errors import HardwareError
from gibbsarm.controller.loop.loop import READ_SHARE
from gibbsarm.firmware_bridge.calibration import Calibration, ServoCalibration
from gibbsarm.firmware_bridge.drivers.driver import Driver, Inspection

# A joint pressed on its stop reads a little past the calibrated range.
RANGE_SLACK_RAD = 0.09
# Past the servo's own limits, torque pulls it in at once, before any route can be followed.
LIMIT_SLACK_RAD = 0.045
VOLTAGE_MARGIN_V = 0.3
TIMED_READS = 20


@dataclass
class Checkup:
    """Problems forbid motion; notes do not."""

    servos: list[Inspection] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def insist(self) -> None:
        if self.problems:
            raise HardwareError("\n".join(self.problems))


def check_servos(bus: Driver, ids: list[int], calibration: Calibration | None = None) -> Checkup:
    checkup, silent = Checkup(), []
    if calibration:
        checkup = Checkup([], [*calibration.problems], [*calibration.notes])
    expected = {servo.id: servo for servo in calibration.servos} if calibration else {}
    for servo_id in ids:
        found = bus.inspect(servo_id, expected.get(servo_id))
        if found is None and bus.wire.stray_bytes:
            checkup.problems.append(
                f"the replies of servo {servo_id} are garbled, as when servos share an ID: new "
                "ones all have ID 1. Connect them one at a time, and give each its own"
            )
            continue
        if found is None:
            silent.append(servo_id)
            continue
        checkup.servos.append(found)
        label = f"servo {servo_id}"
        if not found.problems:
            _check_health(found, bus.tick_range)
        if calibration:
            label += f" ({expected[servo_id].name})"
            _check_calibration(found, expected[servo_id], calibration)
        checkup.problems += [f"{label} {problem}" for problem in found.problems]
        checkup.notes += [f"{label} {note}" for note in found.notes]
    if silent:
        checkup.problems.append(_explain_silence(bus, silent, everyone=len(silent) == len(ids)))
    for model in sorted({servo.model for servo in checkup.servos}):
        versions = sorted({servo.firmware for servo in checkup.servos if servo.model == model})
        if len(versions) > 1:
            checkup.notes.append(f"{model} firmware is mixed ({', '.join(versions)}): update them")
    return checkup


def _explain_silence(bus: Driver, ids: list[int], *, everyone: bool) -> str:
    who = f"no reply from servo {', '.join(map(str, ids))}"
    if not everyone:
        return f"{who}: check its cable and its ID, which is 1 on a new servo"
    echo = " The adapter only echoes what is sent." if bus.wire.echoes else ""
    return (
        f"{who} as {bus.name} at {bus.port.baudrate:,} baud.{echo} {bus.silence_advice}; "
        "`gibbsarm doctor --port DEVICE` scans for them, read-only"
    )


def _check_health(found: Inspection, tick_range: tuple[int, int]) -> None:
    low_v, high_v = found.voltage_range_v
    if found.voltage_v is not None and not low_v + VOLTAGE_MARGIN_V <= found.voltage_v <= high_v:
        found.problems.append(
            f"has {found.voltage_v:.1f} V and needs {low_v + VOLTAGE_MARGIN_V:.1f} to "
            f"{high_v:.1f} V: check the power supply"
        )
    if found.is_warm:
        found.problems.append(f"is at {found.temperature_c} °C: let it cool, with torque off")
    if found.faults:
        found.problems.append(
            f"reports {' and '.join(found.faults)}: free the arm, then turn its power off and on"
        )
    first, last = tick_range
    if not first <= found.position_tick <= last:
        found.problems.append(
            f"reads {found.position_tick}, outside its travel of {first} to {last}: move it to "
            "mid-range, then turn its power off and on"
        )


def _check_calibration(found: Inspection, servo: ServoCalibration, whole: Calibration) -> None:
    pairs: dict[str, tuple[object, object]] = {
        "homing offset": (found.homing_offset, servo.homing_offset),
        "drive mode": (int(found.is_reversed), servo.drive_mode),
    }
    if whole.ranges_in_servos:
        pairs["range"] = (found.min_tick, found.max_tick), (servo.min_tick, servo.max_tick)
    differences = [
        f"{name} {actual} where the file has {filed}"
        for name, (actual, filed) in pairs.items()
        if actual != filed
    ]
    low, high = max(servo.min_tick, found.min_tick), min(servo.max_tick, found.max_tick)
    is_outside = any(
        max(ends[0] - found.position_tick, found.position_tick - ends[1]) * servo.tick_rad > slack
        for ends, slack in (
            ((low, high), RANGE_SLACK_RAD),
            ((found.min_tick, found.max_tick), LIMIT_SLACK_RAD),
        )
    )
    if differences:
        found.problems.append(
            f"has {' and '.join(differences)}: use this arm's own calibration, or recalibrate"
        )
    elif not found.problems and is_outside:
        found.problems.append(
            f"reads {found.position_tick}, outside its calibrated {low} to {high}: "
            "if it rests there, widen that range or recalibrate"
        )


@dataclass(frozen=True)
class RoundTrip:
    read_s: float
    write_s: float

    @classmethod
    def measure(cls, bus: Driver, ids: list[int], joint_count: int) -> "RoundTrip":
        good = []
        for _ in range(TIMED_READS):
            began_s = time.perf_counter()
            if bus.read_like_a_tick(ids):
                good.append(time.perf_counter() - began_s)
        if len(good) < TIMED_READS / 2:
            raise HardwareError(
                f"{TIMED_READS - len(good)} of {TIMED_READS} group reads failed: "
                "check the cables, the supply and that no two servos share an ID"
            )
        # A write has no reply to time, so count its bytes.
        write_bytes = bus.goal_bytes(joint_count)
        return cls(sorted(good)[len(good) * 3 // 4], bus.wire_seconds(write_bytes))

    @property
    def highest_rate_hz(self) -> float:
        return READ_SHARE / (self.read_s + self.write_s)

    def problem_at(self, rate_hz: float) -> str | None:
        if rate_hz <= self.highest_rate_hz:
            return None
        return (
            f"the bus cannot carry {rate_hz:g} Hz: a read and a write take "
            f"{(self.read_s + self.write_s) * 1000:.1f} ms, which allows "
            f"{int(self.highest_rate_hz)} Hz. Lower --rate, raise the baud rate if the servos "
            "allow it, or set the adapter's USB latency timer to 1 ms"
        )
