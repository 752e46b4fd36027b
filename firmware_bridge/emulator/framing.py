"""The buses' frames from the servos' side, in plain Python.

It shares nothing with the compiled framing, and tests hold each to the other.
"""

from typing import NamedTuple, Protocol


class Frame(NamedTuple):
    """The body starts at the instruction, or at the error byte of a Feetech reply."""

    id: int
    body: bytes


class Framing(Protocol):
    header: bytes
    address_bytes: int
    reply_mark: bytes

    def pack(self, frame: Frame) -> bytes: ...

    def length(self, received: bytes) -> int | None:
        """Of the frame that starts here, once that is known."""

    def unpack(self, packed: bytes) -> Frame | None:
        """None if its check fails."""


class FeetechFraming:
    header, address_bytes, reply_mark = b"\xff\xff", 1, b""

    def pack(self, frame: Frame) -> bytes:
        summed = bytes([frame.id, len(frame.body) + 1]) + frame.body
        return self.header + summed + bytes([255 - sum(summed) % 256])

    def length(self, received: bytes) -> int | None:
        if len(received) < 4:
            return None
        return 4 if received[2] == 255 else 4 + received[3]

    def unpack(self, packed: bytes) -> Frame | None:
        frame = Frame(packed[2], packed[4:-1])
        return frame if frame.body and self.pack(frame) == packed else None


class Lx16aFraming(FeetechFraming):
    header = b"\x55\x55"

    def pack(self, frame: Frame) -> bytes:
        summed = bytes([frame.id, len(frame.body) + 2]) + frame.body
        return self.header + summed + bytes([255 - sum(summed) % 256])

    def length(self, received: bytes) -> int | None:
        return max(3 + received[3], 4) if len(received) >= 4 else None


class DynamixelFraming:
    header, address_bytes, reply_mark = b"\xff\xff\xfd\x00", 2, b"\x55"

    def pack(self, frame: Frame) -> bytes:
        stuffed = frame.body.replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
        start = self.header + bytes([frame.id]) + (len(stuffed) + 2).to_bytes(2, "little")
        return start + stuffed + crc16(start + stuffed).to_bytes(2, "little")

    def length(self, received: bytes) -> int | None:
        return 7 + int.from_bytes(received[5:7], "little") if len(received) >= 7 else None

    def unpack(self, packed: bytes) -> Frame | None:
        if len(packed) < 10 or crc16(packed[:-2]) != int.from_bytes(packed[-2:], "little"):
            return None
        return Frame(packed[4], packed[7:-2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd"))


def crc16(message: bytes) -> int:
    remainder = 0
    for byte in message:
        remainder ^= byte << 8
        for _ in range(8):
            remainder = remainder << 1 ^ (0x18005 if remainder & 0x8000 else 0)
    return remainder


def split_frames(framing: Framing, received: bytes) -> tuple[list[Frame], bytes]:
    """The whole frames, and the bytes that may yet become one."""
    frames: list[Frame] = []
    while (start := received.find(framing.header)) >= 0:
        received = received[start:]
        length = framing.length(received)
        if length is None or len(received) < length:
            return frames, received
        frame = framing.unpack(received[:length])
        frames += [frame] if frame else []
        received = received[length if frame else 1 :]
    return frames, received[1 - len(framing.header) :]
