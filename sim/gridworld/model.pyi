from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.sim.gridworld.mdp import Mdp

class Model:
    steps: int
    action_values: NDArray[np.float64]
    visited: NDArray[np.bool_]
    def __init__(
        self, mdp: Mdp, discount: float, seed: int, optimism: float | None = None
    ) -> None: ...
    def give_benefit_of_doubt(self, standard_errors: float) -> None: ...
    def tables(self) -> tuple[NDArray[Any], ...]: ...
