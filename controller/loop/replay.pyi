import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.loop.task import Task

def first_difference(task: Task, records: NDArray[np.void]) -> int | None: ...
