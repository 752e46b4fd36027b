"""A bus of emulated servos: bytes in, bytes out."""

import random
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from gibbsarm.firmware_bridge.emulator.framing import Frame, split_frames
from gibbsarm.firmware_bridge.emulator.servos import EmulatedServo

BROADCAST = 254
PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x82, 0x83
LOG_LENGTH = 200_000


class Write(NamedTuple):
    """What a servo was told, and where it was then."""

    time_s: float
    id: int
    address: int
    value: int
    position_tick: float


class EmulatedBus:
    """`requests` holds each frame's time and instruction, and `writes` what they told servos."""

    def __init__(self, servos: Sequence[EmulatedServo], seed: int = 0) -> None:
        self.servos = {servo.id: servo for servo in servos}
        self.framing = servos[0].framing
        self.corrupt_share = 0.0  # of replies that get one bit flipped
        self.requests: deque[tuple[float, int]] = deque(maxlen=LOG_LENGTH)
        self.writes: deque[Write] = deque(maxlen=LOG_LENGTH)
        self.heard_s = 0.0
        self._unparsed = b""
        self._random = random.Random(seed)

    def receive(self, sent: bytes, now_s: float) -> bytes:
        if now_s - self.heard_s > 0.1:
            self._unparsed = b""  # servos give up on an unfinished frame
        self.heard_s = now_s
        frames, self._unparsed = split_frames(self.framing, self._unparsed + sent)
        return b"".join(self._obey(frame) for frame in frames)

    def _obey(self, frame: Frame) -> bytes:
        instruction, parameters, width = frame.body[0], frame.body[1:], self.framing.address_bytes
        self.requests.append((self.heard_s, instruction))
        address = int.from_bytes(parameters[:width], "little")
        size = int.from_bytes(parameters[width : 2 * width], "little")
        rest = parameters[2 * width :]
        everyone = frame.id == BROADCAST
        addressed = [servo for servo in self.servos.values() if everyone or servo.id == frame.id]
        replies = []
        if instruction == PING:
            replies = [self._reply(servo, servo.ping()) for servo in addressed]
        elif instruction == READ and not everyone:
            replies = [self._reply(servo, servo.read(address, size)) for servo in addressed]
        elif instruction == SYNC_READ and everyone:
            listed = [self.servos[servo_id] for servo_id in rest if servo_id in self.servos]
            replies = [self._reply(servo, servo.read(address, size)) for servo in listed]
        elif instruction == WRITE:
            for servo in addressed:
                error = self._write(servo, address, parameters[width:])
                if servo.answers_writes and not everyone:
                    replies.append(self._reply(servo, b"", error))
        elif instruction == SYNC_WRITE and everyone:
            for start in range(0, len(rest), 1 + size):
                if rest[start] in self.servos:
                    self._write(self.servos[rest[start]], address, rest[start + 1 :][:size])
        return b"".join(replies)

    def _write(self, servo: EmulatedServo, address: int, data: bytes) -> int:
        value = int.from_bytes(data, "little")
        self.writes.append(Write(self.heard_s, servo.id, address, value, servo.position_tick))
        return servo.write(address, data)

    def _reply(self, servo: EmulatedServo, data: bytes, error: int = 0) -> bytes:
        body = self.framing.reply_mark + bytes([error | servo.error_flags]) + data
        packed = bytearray(self.framing.pack(Frame(servo.id, body)))
        if self._random.random() < self.corrupt_share:
            packed[self._random.randrange(len(packed))] ^= 1 << self._random.randrange(8)
        if servo.cut_short:
            del packed[len(packed) // 2 :]
        return b"" if servo.silent else bytes(packed)
