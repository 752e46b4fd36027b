"""What a driver for a family of servos provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.firmware_bridge.protocols.protocol import Protocol

TICKS_PER_TURN = 4096
# The servos' own caps are a backstop, set this far above the guard's so that they add no lag.
CAP_HEADROOM = 1.3


class Register(NamedTuple):
    """Negative values are in two's complement if `signed`, or a magnitude and a `sign_bit`."""

    name: str
    address: int
    size: int = 1
    signed: bool = False
    sign_bit: int = 0

    def decode(self, data: bytes) -> int:
        value = int.from_bytes(data, "little", signed=self.signed)
        if self.sign_bit and value >> self.sign_bit & 1:
            return -(value ^ 1 << self.sign_bit)
        return value

    def of(self, table: bytes) -> int:
        return self.decode(table[self.address : self.address + self.size])


@dataclass
class Inspection:
    """One servo's registers, understood. Problems forbid motion; notes do not."""

    id: int
    model: str
    firmware: str
    position_tick: int
    min_tick: int
    max_tick: int
    homing_offset: int
    is_reversed: bool
    folds_turns: bool  # its readings may be whole turns out until torque is on
    torque_on: bool
    voltage_v: float
    voltage_range_v: tuple[float, float]
    temperature_c: int
    faults: list[str]
    table: bytes = field(repr=False)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def named_bits(bits: int, names: Mapping[int, str]) -> list[str]:
    return [names.get(1 << bit, f"bit {bit}") for bit in range(8) if bits >> bit & 1]


class Family(ABC):
    name: ClassVar[str]
    protocol: ClassVar[type[Protocol]]
    baud_rates: ClassVar[tuple[int, ...]]  # the likeliest first
    table_size: ClassVar[int]
    ping_reply_size: ClassVar[int]
    # A tick reads from `tick_read_start` to `temperature`, with `position` and `voltage` between.
    tick_read_start: ClassVar[int]
    position: ClassVar[Register]
    voltage: ClassVar[Register]
    temperature: ClassVar[Register]
    goal: ClassVar[Register]
    torque: ClassVar[Register]
    # 0 disarms the watchdog and clears a trip.
    watchdog: ClassVar[Register | None] = None
    watchdog_half_second: ClassVar[int] = 0

    @property
    def tick_read_size(self) -> int:
        return self.temperature.address + self.temperature.size - self.tick_read_start

    @abstractmethod
    def inspect(self, servo_id: int, table: bytes) -> Inspection:
        """Make sense of a servo's whole register table."""

    @abstractmethod
    def caps(self, found: Inspection, limits: MotionLimits) -> dict[Register, int]:
        """RAM settings that keep this servo gentle."""

    @abstractmethod
    def describe_error(self, error: int) -> str:
        """A reply's error byte in words."""
