from typing import Any, final

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.learning.settings import Settings

@final
class WorldModel:
    state: Arrays
    buffers: list[Any]
    def __init__(self, settings: Settings, states: int, actions: int, seed: int) -> None: ...
