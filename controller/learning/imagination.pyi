from typing import Any, final

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.learning.memory import Memory
from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.learning.table_tiles import TableTiles

@final
class Imagination:
    state: Arrays
    buffers: list[Any]
    def __init__(self, settings: Settings, q: TableTiles, memory: Memory, seed: int) -> None: ...
    def trust(self) -> float: ...
