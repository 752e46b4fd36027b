"""A bus of emulated servos: bytes in, bytes out."""

import random
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from gibbsarm.firmware_bridge.emulator.framing import Frame, split_frames
from gibbsarm.firmware_bridge.emulator.servos import EmulatedServo, RegisterServo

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


class EmulatedBus(ABC):
    """`requests` holds each frame's time and instruction, and `writes` what they told servos."""

    read_instructions: ClassVar[frozenset[int]]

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
        self.requests.extend((now_s, frame.body[0]) for frame in frames)
        return b"".join(self.obey(frame) for frame in frames)

    @abstractmethod
    def obey(self, frame: Frame) -> bytes: ...

    def addressed_by(self, frame: Frame) -> list[EmulatedServo]:
        return [servo for servo in self.servos.values() if frame.id in (BROADCAST, servo.id)]

    def reply(self, servo: EmulatedServo, body: bytes) -> bytes:
        packed = bytearray(self.framing.pack(Frame(servo.id, body)))
        if self._random.random() < self.corrupt_share:
            packed[self._random.randrange(len(packed))] ^= 1 << self._random.randrange(8)
        if servo.cut_short:
            del packed[len(packed) // 2 :]
        return b"" if servo.silent else bytes(packed)


class RegisterBus(EmulatedBus):
    read_instructions = frozenset({PING, READ, SYNC_READ})

    def obey(self, frame: Frame) -> bytes:
        instruction, parameters, width = frame.body[0], frame.body[1:], self.framing.address_bytes
        address = int.from_bytes(parameters[:width], "little")
        size = int.from_bytes(parameters[width : 2 * width], "little")
        rest = parameters[2 * width :]
        everyone = frame.id == BROADCAST
        addressed = {s.id: s for s in self.addressed_by(frame) if isinstance(s, RegisterServo)}
        replies = []
        if instruction == PING:
            replies = [self._reply(servo, servo.ping()) for servo in addressed.values()]
        elif instruction == READ and not everyone:
            replies = [
                self._reply(servo, servo.read(address, size)) for servo in addressed.values()
            ]
        elif instruction == SYNC_READ and everyone:
            listed = [addressed[servo_id] for servo_id in rest if servo_id in addressed]
            replies = [self._reply(servo, servo.read(address, size)) for servo in listed]
        elif instruction == WRITE:
            for servo in addressed.values():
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

    def _reply(self, servo: RegisterServo, data: bytes, error: int = 0) -> bytes:
        return self.reply(
            servo, self.framing.reply_mark + bytes([error | servo.error_flags]) + data
        )
