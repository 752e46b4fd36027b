"""Byte-level servos for testing without hardware."""

from gibbsarm.firmware_bridge.emulator.bus import EmulatedBus, RegisterBus
from gibbsarm.firmware_bridge.emulator.lx16a import Lx16aBus, Lx16aServo
from gibbsarm.firmware_bridge.emulator.servos import EmulatedServo, Sts3215, Xm430

EMULATORS: dict[str, tuple[type[EmulatedBus], type[EmulatedServo]]] = {
    "feetech": (RegisterBus, Sts3215),
    "dynamixel": (RegisterBus, Xm430),
    "lx16a": (Lx16aBus, Lx16aServo),
}
