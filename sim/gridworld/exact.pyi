import numpy as np
from numpy.typing import NDArray

from gibbsarm.sim.gridworld.mdp import Mdp

def iterate_values(
    mdp: Mdp, discount: float, policy: NDArray[np.float64] | None
) -> NDArray[np.float64]: ...
