"""Where a calibration puts each joint's zero, and how far that can be trusted.

LeRobot records only the ends of a hand's sweep. If the sweep is as wide as the joint's stops
allow, they place the zero. Whatever it lacks could be missing from either end.
"""

import dataclasses
import math

import numpy as np

from gibbsarm.controller.motion.model import ArmModel, Joint
from gibbsarm.controller.motion.shapes import ORIGIN, carried_through
from gibbsarm.firmware_bridge.calibration import LAST_TICK, Calibration, ServoCalibration
from gibbsarm.firmware_bridge.kits import GRIPPER_SPAN_RAD, Travel, kit_for

# Past this, the guard would have to keep an SO-101's tip over 5 cm from everything.
MOST_DOUBT_DEGREES = 8.0
# LeRobot does not sweep this joint, and nobody is told which way up to hold it.
UNSWEPT_JOINT = "wrist_roll"
ANY_ANGLE_DEGREES = 180.0
# A range that comes this near an end of the encoder's turn has wrapped round it.
WRAP_TICKS = 20
# LeRobot has the pose that was held as "the middle" read this, and a turntable is easy to judge.
HOMED_TICK, HOMING_DOUBT_DEGREES = 2047, 4.0
RECALIBRATE = (
    "recalibrate, starting with every joint at mid-range and sweeping each to both of its stops"
)
OR_FIT = (
    "With a webcam or a tracker, you can instead `gibbsarm teach --safe-box`, and find the zeros "
    "within that box with `gibbsarm fit --like`"
)


def fitted(calibration: Calibration, model: ArmModel) -> Calibration:
    """With the model's joints first, each with its doubt. `problems` then forbid any torque."""
    calibration = calibration.for_model(model)
    servos, problems, notes = list(calibration.servos), [], []
    for place, joint in enumerate(model.joints):
        servo, cause = servos[place], "its doubt_degrees are too many"
        is_turntable = place == 0 and _is_upright(model)
        is_free = joint.name == UNSWEPT_JOINT and joint is model.joints[-1]
        if is_free and servo.doubt_degrees is None:
            servo = dataclasses.replace(servo, doubt_degrees=ANY_ANGLE_DEGREES)
        elif calibration.zeros_at_mid_range:
            servo, cause = _placed_by_stops(servo, joint, model, is_turntable)
        elif servo.max_tick - servo.min_tick > LAST_TICK - 2 * WRAP_TICKS:
            notes.append(
                f"{joint.name} is calibrated as {servo.min_tick} to {servo.max_tick}, so its "
                "encoder may wrap within its travel: recalibrate, starting with it at mid-range"
            )
        servos[place], doubt_degrees = servo, math.degrees(servo.doubt_rad)
        if doubt_degrees <= MOST_DOUBT_DEGREES or is_free:
            continue
        if is_turntable and doubt_degrees < ANY_ANGLE_DEGREES:
            notes.append(
                f"{joint.name} may face {doubt_degrees:.0f}° from where it seems to, which harms "
                f"nothing but aim: {cause}"
            )
        else:
            problems.append(f"the zero of {joint.name} is in doubt: {cause}. {OR_FIT}")
    calibration = dataclasses.replace(calibration, servos=tuple(servos), zeros_at_mid_range=False)
    if model.fit and model.fit.readings != calibration.readings(model):
        how = "under another calibration" if model.fit.readings else "to a simulated arm"
        problems.append(
            f"this model was fitted {how}, so its zeros do not hold here: fit again, from the "
            "arm as drawn or its safe box"
        )
    return dataclasses.replace(calibration, problems=tuple(problems), notes=tuple(notes))


def _is_upright(model: ArmModel) -> bool:
    frames = model.chain[: model.mount_frame + 1]
    start, end = carried_through(frames, (ORIGIN, model.joints[0].axis or ORIGIN))
    return math.dist(start[:2], end[:2]) < 1e-3 * abs(end[2] - start[2])


def _placed_by_stops(
    servo: ServoCalibration, joint: Joint, model: ArmModel, is_turntable: bool
) -> tuple[ServoCalibration, str]:
    """Also returns what to say if its doubt proves too great."""
    span_degrees = (servo.max_tick - servo.min_tick) * servo.tick_degrees
    wraps = servo.min_tick < WRAP_TICKS or servo.max_tick > LAST_TICK - WRAP_TICKS
    lower_degrees, upper_degrees = np.degrees([joint.lower_rad, joint.upper_rad]).tolist()
    if travel := kit_for(model).travels.get(joint.name):
        off_centre_degrees = 0.0
        cause = (
            f"it was swept through {span_degrees:.0f}° (ticks {servo.min_tick} to "
            f"{servo.max_tick}), but that joint of an {model.kit} turns "
            f"{travel.span_degrees:.0f}°.{' Its encoder has wrapped.' if wraps else ''} If this is "
            f"another kind of arm, such as a Koch, name it with --arm. Otherwise {RECALIBRATE}"
        )
    else:
        travel = Travel(upper_degrees - lower_degrees)
        off_centre_degrees = abs(lower_degrees + upper_degrees) / 2
        cause = (
            f"LeRobot's zero is the middle of its {span_degrees:.0f}° sweep, but the limits of "
            f"{model.name} are {lower_degrees:.0f}° to {upper_degrees:.0f}°. Record the zeros with "
            "`gibbsarm teach`, or for an SO-100 use --arm so100"
        )
    doubt_degrees = off_centre_degrees + abs(span_degrees - travel.span_degrees) / 2
    if is_turntable:
        homed_degrees = abs(servo.zero_tick - HOMED_TICK) * servo.tick_degrees
        doubt_degrees = min(
            doubt_degrees, off_centre_degrees + homed_degrees + HOMING_DOUBT_DEGREES
        )
    # Other arms' turntables may turn freely, and LeRobot does not sweep those.
    if (wraps and (model.kit or not is_turntable)) or span_degrees < travel.span_degrees / 2:
        doubt_degrees = ANY_ANGLE_DEGREES
    return dataclasses.replace(
        servo,
        zero_tick=min(servo.zero_tick - travel.middle_degrees / servo.tick_degrees, LAST_TICK),
        doubt_degrees=min(max(doubt_degrees, travel.least_doubt_degrees), ANY_ANGLE_DEGREES),
    ), cause


def jaw_range_rad(jaw: Joint, span_rad: float, *opened_rad: float) -> tuple[float, float]:
    """Where the jaw may be, this far into its servo's range. With no span, that is anywhere.

    The range starts where the jaw is shut, if it was swept that far.
    """
    if not span_rad:
        return jaw.lower_rad, jaw.upper_rad
    unswept_rad = GRIPPER_SPAN_RAD - span_rad
    ends_rad = min(opened_rad) + min(unswept_rad, 0), max(opened_rad) + max(unswept_rad, 0)
    low_rad, high_rad = np.clip(np.add(ends_rad, jaw.lower_rad), jaw.lower_rad, jaw.upper_rad)
    return float(low_rad), float(high_rad)
