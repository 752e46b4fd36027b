from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.learning.tiles import Bumps, Tiles

def padded(count: int, multiple: int) -> int: ...
def aligned_floats(count: int) -> NDArray[np.float32]: ...

class Cover:
    state: Arrays
    buffers: list[Any]
    def __init__(self, tiles: Tiles | Bumps, dimensions: int) -> None: ...

class BoxCover(Cover):
    def __init__(self, settings: Settings, tiles: Tiles, dimensions: int) -> None: ...

@final
class BumpCover(Cover):
    def __init__(self, tiles: Bumps, dimensions: int) -> None: ...
