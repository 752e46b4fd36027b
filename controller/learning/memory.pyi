from typing import final

from gibbsarm.controller.checkpoint import Arrays

@final
class Memory:
    state: Arrays
    def __init__(self, size: int, states: int, actions: int) -> None: ...
