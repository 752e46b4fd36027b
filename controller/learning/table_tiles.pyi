from typing import final

from gibbsarm.controller.learning.covers import Cover
from gibbsarm.controller.learning.qfunction import QFunction
from gibbsarm.controller.learning.settings import Settings

class TableTiles(QFunction):
    def __init__(
        self, settings: Settings, cover: Cover, tile_count: int, action_dimensions: int
    ) -> None: ...

@final
class CurveTiles(TableTiles): ...
