from enum import IntEnum

from gibbsarm.controller.checkpoint import Arrays

class SampleKind(IntEnum):
    SEEN = 0
    UNSEEN = 1
    MALFORMED = 2

class Sensor:
    dimensions: int
    width: int
    late: int
    missing: int
    malformed: int
    state: Arrays
