"""How the built-in arms are wired as sold."""

from typing import NamedTuple

from gibbsarm.controller.motion.model import ArmModel


class Kit(NamedTuple):
    bus: str
    servo_ids: dict[str, int]


def kit_for(model: ArmModel) -> Kit:
    """For any other arm, a guess: Feetech servos numbered from the base."""
    names = [joint.name for joint in model.joints]
    bus, first_id, extras = {
        "so101": ("feetech", 1, ["gripper"]),
        "open-manipulator-x": ("dynamixel", 11, ["gripper"]),
    }.get(model.name, ("feetech", 1, []))
    return Kit(bus, {name: servo_id for servo_id, name in enumerate(names + extras, first_id)})
