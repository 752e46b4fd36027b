from typing import final

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.learning.settings import Settings

@final
class Holds:
    state: Arrays
    def __init__(self, settings: Settings, actions: int) -> None: ...
