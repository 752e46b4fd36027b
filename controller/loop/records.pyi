from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

class Event(IntFlag):
    BAD_REPLY = 64
    STALL = 128
    TASK_PAUSED = 256
    AFTER_BREAK = 512

def record_dtype(joint_count: int) -> np.dtype[np.void]: ...

class RecordRing:
    dtype: np.dtype[np.void]
    dropped: int
    def __init__(self, joint_count: int) -> None: ...
    def drain(self) -> NDArray[np.void]: ...
