"""Emulated servos: register tables with the real parts' hazards.

Addresses are written out as in the makers' manuals, not taken from the drivers under test.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Container
from typing import ClassVar

from gibbsarm.firmware_bridge.calibration import ServoCalibration
from gibbsarm.firmware_bridge.emulator.framing import DynamixelFraming, FeetechFraming, Framing


class EmulatedServo(ABC):
    """Set the attributes after `position_tick` at any time to inject faults."""

    framing: ClassVar[Framing]
    torque_address: ClassVar[int]
    goal_address: ClassVar[int]
    stored_addresses: ClassVar[Container[int]]  # writes to these outlast a power cut

    def __init__(self, calibration: ServoCalibration, position_tick: float) -> None:
        self.id = calibration.id
        self.position_tick = position_tick
        self.temperature_c = 30
        self.voltage_v = 12.0
        self.fault_bits = 0
        self.silent = False  # it obeys, but its replies never arrive
        self.cut_short = False  # its replies stop in mid-frame
        self.stops_tick = (-math.inf, math.inf)
        self.false_position: int | None = None  # the raw value to report instead
        self.sag_ticks = 0.0  # how far a load holds it from its goal
        self.power_up(calibration)

    def jam(self) -> None:
        self.stops_tick = (self.position_tick, self.position_tick)

    @abstractmethod
    def power_up(self, calibration: ServoCalibration) -> None: ...

    @abstractmethod
    def reboot(self) -> None:
        """As after a dip in power: torque is off, and the caps and the goal are forgotten."""

    @property
    @abstractmethod
    def torque_on(self) -> bool: ...

    @abstractmethod
    def update_sensors(self) -> None: ...

    @abstractmethod
    def write(self, address: int, data: bytes) -> int:
        """Returns an error number, or 0."""

    @abstractmethod
    def drive(self, silence_s: float) -> tuple[float, float] | None:
        """The tick that it is heading for and its top speed, or None if it is not driving."""


class RegisterServo(EmulatedServo):
    """Its RAM starts at the torque register."""

    def power_up(self, calibration: ServoCalibration) -> None:
        self.table = bytearray(256)
        self.fill_table(calibration)
        self._ram_at_power_up = self.table[self.torque_address :]

    def reboot(self) -> None:
        self.table[self.torque_address :] = self._ram_at_power_up

    def get(self, address: int, size: int = 1) -> int:
        return int.from_bytes(self.table[address : address + size], "little")

    def put(self, address: int, size: int, value: int) -> None:
        self.table[address : address + size] = (value % 256**size).to_bytes(size, "little")

    @property
    def torque_on(self) -> bool:
        return self.table[self.torque_address] == 1

    def read(self, address: int, size: int) -> bytes:
        self.update_sensors()
        return bytes(self.table[address : address + size])

    @abstractmethod
    def fill_table(self, calibration: ServoCalibration) -> None: ...

    @abstractmethod
    def ping(self) -> bytes: ...

    @property
    @abstractmethod
    def error_flags(self) -> int: ...

    @property
    @abstractmethod
    def answers_writes(self) -> bool: ...


class Sts3215(RegisterServo):
    """It wakes with its goal at 0 and no caps, and any goal turns its torque on."""

    framing, torque_address, goal_address = FeetechFraming(), 40, 42
    stored_addresses = range(40)

    def fill_table(self, calibration: ServoCalibration) -> None:
        single_bytes = {0: 3, 1: 10, 5: self.id, 8: 1, 13: 70, 14: 140, 15: 40, 18: 0x0C, 55: 1}
        for address, value in single_bytes.items():
            self.put(address, 1, value)
        offset = abs(calibration.homing_offset) | (calibration.homing_offset < 0) << 11
        words = {3: 777, 9: calibration.min_tick, 11: calibration.max_tick, 16: 1000, 31: offset}
        for address, value in (words | {48: 1000}).items():
            self.put(address, 2, value)

    def update_sensors(self) -> None:
        tick = round(self.position_tick)
        multi_turn = self.get(18) & 0x10
        raw = abs(tick) | (tick < 0) << 15 if multi_turn else tick % 4096
        self.put(56, 2, raw if self.false_position is None else self.false_position)
        self.put(62, 1, round(self.voltage_v * 10))
        self.put(63, 1, self.temperature_c)
        self.put(65, 1, self.fault_bits)

    def write(self, address: int, data: bytes) -> int:
        self.table[address : address + len(data)] = data
        if address <= 42 < address + len(data):
            self.table[40] = 1
        if self.table[40] == 128:
            self.position_tick, self.table[40] = 2048, 0
        return 0

    def drive(self, silence_s: float) -> tuple[float, float] | None:
        if not self.torque_on or not self.get(48, 2):
            return None
        raw = self.get(42, 2)
        goal = -(raw & 0x7FFF) if raw & 0x8000 else raw
        speed = self.get(46, 2) * (1 if self.get(18) & 0x04 else 50)
        if speed == 0 and self.get(18) & 0x08:
            speed = 3400
        return min(max(goal, self.get(9, 2)), self.get(11, 2)), min(speed, 3400)

    def ping(self) -> bytes:
        return b""

    @property
    def error_flags(self) -> int:
        return self.fault_bits

    @property
    def answers_writes(self) -> bool:
        return self.get(8) == 1


class Xm430(RegisterServo):
    """Its watchdog latches, and with torque off its reading may be `extra_turns` out."""

    framing, torque_address, goal_address = DynamixelFraming(), 64, 116
    stored_addresses = range(64)

    def fill_table(self, calibration: ServoCalibration) -> None:
        self.extra_turns = 0
        mode = 3 if abs(calibration.homing_offset) <= 1024 else 4
        single_bytes = {6: 45, 7: self.id, 8: 3, 9: 250, 10: calibration.drive_mode, 11: mode}
        for address, value in (single_bytes | {31: 80, 63: 52, 68: 2}).items():
            self.put(address, 1, value)
        for address, value in {0: 1020, 32: 160, 34: 95, 36: 885, 100: 885}.items():
            self.put(address, 2, value)
        self.put(20, 4, calibration.homing_offset)
        self.put(48, 4, calibration.max_tick)
        self.put(52, 4, calibration.min_tick)

    def update_sensors(self) -> None:
        tick = round(self.position_tick) + 4096 * self.extra_turns
        self.put(132, 4, tick if self.false_position is None else self.false_position)
        self.put(144, 2, round(self.voltage_v * 10))
        self.put(146, 1, self.temperature_c)
        self.put(70, 1, self.fault_bits)

    def write(self, address: int, data: bytes) -> int:
        if address < 64 and self.torque_on:
            return 7
        if address in (100, 102, 104, 116) and self.get(98) == 255:
            return 4
        value = int.from_bytes(data[:4], "little", signed=True)
        if address == 116 and self.get(11) == 3 and not self.get(52, 4) <= value <= self.get(48, 4):
            return 6
        self.table[address : address + len(data)] = data
        if address == 116 and self.get(10) & 0x08:
            self.table[64] = 1
        if self.torque_on and self.get(11) == 3:
            self.extra_turns = 0
        return 0

    def drive(self, silence_s: float) -> tuple[float, float] | None:
        if self.fault_bits & self.get(63):
            self.table[64] = 0
        if self.torque_on and 0 < self.get(98) < 128 and silence_s > self.get(98) * 0.02:
            self.table[98] = 255
        if not self.torque_on or self.get(98) == 255 or not self.get(100, 2):
            return None
        goal = int.from_bytes(self.table[116:120], "little", signed=True)
        return goal, min(self.get(112, 4) or 200, 200) * 0.229 * 4096 / 60

    def ping(self) -> bytes:
        return bytes(self.table[0:2] + self.table[6:7])

    @property
    def error_flags(self) -> int:
        return 0x80 if self.fault_bits else 0

    @property
    def answers_writes(self) -> bool:
        return self.get(68) == 2
