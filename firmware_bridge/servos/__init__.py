"""The servo families that gibbsarm can drive."""

from gibbsarm.firmware_bridge.servos.dynamixel import Dynamixel
from gibbsarm.firmware_bridge.servos.family import Family
from gibbsarm.firmware_bridge.servos.feetech import Feetech

FAMILIES: dict[str, Family] = {family.name: family for family in (Feetech(), Dynamixel())}
