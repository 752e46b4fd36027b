from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.learning.imagination import Imagination
from gibbsarm.controller.learning.reward_screen import RewardScreen
from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.learning.tiles import Bumps, Tiles

@final
class Learner:
    state_dimensions: int
    action_dimensions: int
    imagination: Imagination | None
    screen: RewardScreen
    td_error: float
    state: Arrays
    buffers: list[Any]
    def __init__(
        self,
        settings: Settings,
        tiles: Tiles | Bumps,
        state_low: NDArray[np.float64],
        state_high: NDArray[np.float64],
        action_dimensions: int,
        seed: int,
    ) -> None: ...
