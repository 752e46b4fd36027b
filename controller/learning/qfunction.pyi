from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.checkpoint import Arrays

def padded(count: int, multiple: int) -> int: ...
def aligned_floats(count: int) -> NDArray[np.float32]: ...

class QFunction:
    state: Arrays
    buffers: list[Any]
