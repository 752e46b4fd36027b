"""The commented arm file that `init` writes."""

import tomli_w

from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.firmware_bridge.calibration_files import ARM_FILE_FORMAT
from gibbsarm.firmware_bridge.drivers.driver import Driver
from gibbsarm.firmware_bridge.kits import kit_for

# Narrow, so that a wrong zero or direction does little harm before `jog` shows it up.
FIRST_RANGE_DEGREES = 20
ARDUINO_CHANNELS = 6

HEADING = """\
# A gibbsarm arm file: use it with --calibration. Every figure below is a guess.
# Stretch each range to include where the joint rests, which `gibbsarm doctor` shows.
# Check each joint with `gibbsarm jog`, and only then widen its range further.
"""
COMMENTS = {
    "id": "the servo's ID",
    "zero_tick": "its position when the joint is at the model's zero",
    "direction": "-1 if `jog` turns it the wrong way",
    "min_tick": "the ends of its safe travel; the arm stays 3° inside them",
    "tick_degrees": "how far the joint turns for one tick",
    "homing_offset": "as stored in the servo; `gibbsarm doctor` shows any difference",
    "# rest_tick": "where it lies when limp; with no feedback, the first pulse goes here",
}


def arm_template(model: ArmModel, driver: type[Driver]) -> str:
    has_pwm, kit = driver.name == "arduino", kit_for(model)
    servo_ids = kit.servo_ids
    if driver.name != kit.bus:
        servo_ids = {joint.name: place for place, joint in enumerate(model.joints, 1)}
    if has_pwm and len(servo_ids) > ARDUINO_CHANNELS:
        raise BadInputError(f"the sketch drives {ARDUINO_CHANNELS} servos, not {len(servo_ids)}")
    top = {"format": ARM_FILE_FORMAT, "arm": model.name, "bus": driver.name}
    text = HEADING + (f"# {driver.advice}\n" if driver.advice else "")
    text += "\n" + tomli_w.dumps(top | {"baud": driver.baud_rates[0]})

    middle = (sum(driver.tick_range) + 1) // 2
    reach = round(FIRST_RANGE_DEGREES / driver.tick_degrees)
    joint_names = [joint.name for joint in model.joints]
    for place, (name, servo_id) in enumerate(servo_ids.items()):
        is_joint = name in joint_names
        low, high = (middle - reach, middle + reach) if is_joint else driver.tick_range
        values: dict[str, float] = {"id": servo_id, "zero_tick": middle, "direction": 1}
        values |= {"min_tick": low, "max_tick": high}
        if has_pwm:
            values |= {"tick_degrees": driver.tick_degrees, "# rest_tick": middle}
        else:
            values["homing_offset"] = 0
        text += "\n" + ("" if is_joint else "# Not a joint of the model, so it is held still.\n")
        text += tomli_w.dumps({"servos": {name: {}}})
        for key, value in values.items():
            line = f"{key} = {value}"
            text += (
                f"{line:22}# {COMMENTS[key]}\n" if place == 0 and key in COMMENTS else line + "\n"
            )
        if has_pwm and place == 0:
            text += (
                "# feedback = [400, 620]  # a potentiometer's readings at min_tick and max_tick\n"
            )
    return text
