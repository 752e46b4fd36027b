"""Feeds mangled replies to the compiled parsers, and holds them to the plain Python framing.

`make fuzz` runs this file under AddressSanitizer.
"""

import binascii
import itertools
import random
import socket
import sys
import threading
import time

from gibbsarm.firmware_bridge.drivers.arduino import ArduinoProtocol
from gibbsarm.firmware_bridge.drivers.lx16a import Lx16aProtocol
from gibbsarm.firmware_bridge.emulator.framing import (
    DynamixelFraming,
    FeetechFraming,
    Frame,
    Lx16aFraming,
)
from gibbsarm.firmware_bridge.protocols.dynamixel import DynamixelProtocol
from gibbsarm.firmware_bridge.protocols.feetech import FeetechProtocol
from gibbsarm.firmware_bridge.wire import Wire


class ArduinoFraming:
    """A frame's number stands for the ID, and the body starts with the command."""

    header, reply_mark = b"\xa5\x5a", b""

    def pack(self, frame, version=1):
        checked = bytes([version, frame.id, frame.body[0], len(frame.body) - 1]) + frame.body[1:]
        return self.header + checked + binascii.crc_hqx(checked, 0xFFFF).to_bytes(2, "little")

    def length(self, received):
        return 8 + received[5] if len(received) > 5 else None

    def unpack(self, packed):
        frame = Frame(packed[3], packed[4:5] + packed[6:-2])
        return frame if packed[4] & 0x80 and self.pack(frame, packed[2]) == packed else None


BUSES = {
    "feetech": (FeetechProtocol(), FeetechFraming()),
    "lx16a": (Lx16aProtocol(), Lx16aFraming()),
    "arduino": (ArduinoProtocol(), ArduinoFraming()),
    "dynamixel": (DynamixelProtocol(), DynamixelFraming()),
}
TRICKY = b"\xff\xff\xff\xfd\xfd\x00\x55\xfe\x01"


def converse(protocol, pieces, *request, echoes=False, timeout_s=5):
    """Make a request on a wire that answers in exactly these pieces: what it sent, and got."""
    host, servos = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with host, servos:
        host.setblocking(False)
        wire, sent = Wire(host.fileno(), protocol), []
        wire.echoes = echoes

        def answer():
            sent.append(servos.recv(1024))
            for piece in pieces:
                servos.send(piece)

        answering = threading.Thread(target=answer)
        answering.start()
        replies = wire.exchange(*request[:3], timeout_s, *request[3:])
        answering.join()
    return sent[0], replies


def some_bytes(chance, count):
    return (
        bytes(chance.choices(TRICKY, k=count)) if chance.random() < 0.6 else chance.randbytes(count)
    )


def mangled(chance, framing, size):
    body = framing.reply_mark + some_bytes(chance, 1 + size)
    if chance.random() < 0.1:
        body = some_bytes(chance, chance.randrange(1, 253))  # wrong inside, with a right checksum
    packed = bytearray(framing.pack(Frame(chance.choice([1, 2, 3, 253, 254, 255]), body)))
    for _ in range(chance.choice([0, 0, 1, 1, 2, 6])):
        start = chance.randrange(min(len(packed), chance.choice([9, 999])) + 1)
        end = start + chance.choice([0, 1, 1, 2, 999])
        packed[start:end] = some_bytes(chance, chance.choice([0, 1, 1, 2, 20]))
    return bytes(packed)


def expected_reply(framing, received, most_data):
    length = framing.length(received) if received.startswith(framing.header) else None
    frame = framing.unpack(received[:length]) if length and length <= len(received) else None
    if not frame or not frame.body.startswith(framing.reply_mark):
        return None
    content = frame.body[len(framing.reply_mark) :]
    last_id = {DynamixelFraming: 252, ArduinoFraming: 255}.get(type(framing), 253)
    if frame.id > last_id or not 1 <= len(content) <= most_data + 1:
        return None
    return length, (frame.id, content[0], content[1:])


def fuzz(seed, rounds):
    """Returns how many of the inputs were valid replies."""
    chance, valid = random.Random(seed), 0
    for number in range(rounds):
        protocol, framing = chance.choice(list(BUSES.values()))
        size = chance.choice([0, 1, 2, 8, 15, 243, 244])
        received, most_data = mangled(chance, framing, size), chance.choice([size, size, 244, 0])
        length, reply = protocol.parse(received, most_data)
        expected = expected_reply(framing, received, most_data)
        assert ((length, reply) if reply else None) == expected, received.hex(" ")
        valid += reply is not None
        if number % 100 == 0:
            stream = b"".join(mangled(chance, framing, size) for _ in range(chance.randrange(30)))
            cuts = sorted({0, len(stream), *chance.choices(range(len(stream) + 1), k=12)})
            pieces = [stream[start:end] for start, end in itertools.pairwise(cuts)]
            request = 254, 0x82, some_bytes(chance, chance.choice([5, 244])), b"\1\2\3", size
            _, replies = converse(protocol, pieces, *request, echoes=number % 200, timeout_s=0.002)
            for servo_id, (error, data) in replies.items():
                assert len(data) == size
                assert servo_id in (1, 2, 3)
                assert error in stream
    return valid


if __name__ == "__main__":
    assert "sanitized" in sys.modules[Wire.__module__].__file__, "run this through `make fuzz`"
    deadline, batches, valid = time.monotonic() + float(sys.argv[1]), 0, 0
    while time.monotonic() < deadline:
        valid += fuzz(seed=batches, rounds=2000)
        batches += 1
    print(f"Fuzzed {batches * 2000:,} inputs, {valid:,} of them valid, with no fault.")
