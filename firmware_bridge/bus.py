"""Servo registers from Python, for everything that happens outside the loop."""

from collections.abc import Iterable, Mapping

import serial

from gibbsarm.controller.errors import HardwareError
from gibbsarm.firmware_bridge.protocols.protocol import BROADCAST, Instruction
from gibbsarm.firmware_bridge.servos.family import Family, Inspection, Register
from gibbsarm.firmware_bridge.wire import Wire

# Enough for a USB adapter's 16 ms timer in each direction.
REPLY_SECONDS = 0.04
TRIES = 4
BITS_PER_BYTE = 10
FRAME_OVERHEAD_BYTES = 32  # a request and a reply's framing, at most


class Bus:
    def __init__(self, port: serial.Serial, family: Family, *, read_only: bool = False) -> None:
        self.port, self.family = port, family
        self.wire = Wire(port.fileno(), family.protocol(), read_only)
        # A group read from no servos has no answer, so whatever comes back is an echo.
        self._exchange(BROADCAST, Instruction.SYNC_READ, self.span(0, 1))
        self.wire.echoes = self.wire.hears_itself(2 * self.timeout_s(0))

    def span(self, address: int, size: int) -> bytes:
        width = self.wire.protocol.address_bytes
        return address.to_bytes(width, "little") + size.to_bytes(width, "little")

    def wire_seconds(self, byte_count: int) -> float:
        return byte_count * BITS_PER_BYTE / self.port.baudrate

    def timeout_s(self, byte_count: int) -> float:
        return REPLY_SECONDS + self.wire_seconds(byte_count + FRAME_OVERHEAD_BYTES)

    def ping(self, servo_id: int) -> bool:
        size = self.family.ping_reply_size
        return bool(self._exchange(servo_id, Instruction.PING, b"", bytes([servo_id]), size))

    def read_bytes(self, servo_id: int, address: int, size: int) -> bytes | None:
        """None if the servo does not answer. A fault flag does not spoil the data."""
        request = self.span(address, size)
        for _ in range(TRIES):
            if reply := self._exchange(
                servo_id, Instruction.READ, request, bytes([servo_id]), size
            ):
                return reply[servo_id][1]
        return None

    def read(self, servo_id: int, register: Register) -> int | None:
        data = self.read_bytes(servo_id, register.address, register.size)
        return None if data is None else register.decode(data)

    def inspect(self, servo_id: int) -> Inspection | None:
        table = self.read_bytes(servo_id, 0, self.family.table_size)
        return None if table is None else self.family.inspect(servo_id, table)

    def read_like_a_tick(self, ids: list[int]) -> bool:
        """Whether every servo answers the loop's group read."""
        size = self.family.tick_read_size
        request = self.span(self.family.tick_read_start, size) + bytes(ids)
        replies = self._exchange(BROADCAST, Instruction.SYNC_READ, request, bytes(ids), size)
        return len(replies) == len(ids)

    def write(self, register: Register, values: Mapping[int, int]) -> list[int]:
        """Write to several servos and read back. Returns those that did not take their value.

        A group write gets no replies, so no servo's trouble can keep it from the others.
        """
        waiting = dict(values)
        for _ in range(TRIES):
            if not waiting:
                break
            request = self.span(register.address, register.size) + b"".join(
                bytes([servo_id]) + value.to_bytes(register.size, "little")
                for servo_id, value in waiting.items()
            )
            self._exchange(BROADCAST, Instruction.SYNC_WRITE, request)
            waiting = {
                servo_id: value
                for servo_id, value in waiting.items()
                if self.read(servo_id, register) != value
            }
        return list(waiting)

    def torque_off(self, servo_ids: Iterable[int]) -> list[int]:
        """Returns the servos that did not confirm it."""
        return self.write(self.family.torque, dict.fromkeys(servo_ids, 0))

    def _exchange(
        self, servo_id: int, instruction: int, request: bytes, repliers: bytes = b"", size: int = 0
    ) -> dict[int, tuple[int, bytes]]:
        timeout_s = self.timeout_s(len(request) + len(repliers) * (size + FRAME_OVERHEAD_BYTES))
        replies = self.wire.exchange(servo_id, instruction, request, timeout_s, repliers, size)
        if self.wire.lost:
            raise HardwareError(f"{self.port.name} went away: check the USB cable")
        return replies
