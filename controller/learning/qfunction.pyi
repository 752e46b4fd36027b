from typing import Any

from gibbsarm.controller.checkpoint import Arrays

class QFunction:
    state: Arrays
    buffers: list[Any]
