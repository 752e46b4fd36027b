"""Looks for servos of every family at every baud rate, with pings alone."""

import termios
from typing import NamedTuple

import serial

from gibbsarm.firmware_bridge.bus import Bus
from gibbsarm.firmware_bridge.servos import FAMILIES

USUAL_IDS = range(21)
ALL_IDS = range(253)


class Answer(NamedTuple):
    bus: str
    baud: int
    ids: list[int]


def scan(port: serial.Serial, ids: range) -> list[Answer]:
    answers = []
    for family in FAMILIES.values():
        for baud in family.baud_rates:
            try:
                port.baudrate = baud
            except (ValueError, OSError, termios.error):
                continue  # the adapter cannot run at this rate
            bus = Bus(port, family, read_only=True)
            if found := [servo_id for servo_id in ids if bus.ping(servo_id)]:
                answers.append(Answer(family.name, baud, found))
        if answers:
            break
    return answers
