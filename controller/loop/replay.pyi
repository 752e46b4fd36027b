from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.loop.task import Task

def first_difference(task: Task, pieces: Iterable[NDArray[np.void]]) -> int | None: ...
