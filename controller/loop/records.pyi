from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

MOST_SAMPLE_NUMBERS: int

class Event(IntFlag):
    BAD_REPLY = 64
    STALL = 128
    TASK_PAUSED = 256
    AFTER_BREAK = 512
    NO_SAMPLE = 1024
    OUT_OF_VIEW = 2048
    TASK_LATE = 4096
    REWARDED = 8192
    ARRIVED = 16384
    BETWEEN_EPISODES = 32768

class RecordRing:
    dtype: np.dtype[np.void]
    dropped: int
    def __init__(self, joint_count: int, sample_width: int = 0) -> None: ...
    def drain(self) -> NDArray[np.void]: ...
