"""A finite decision process, known in full: the simulator, and the truth to judge by."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.errors import BadInputError
from gibbsarm.sim.gridworld.exact import iterate_values

END = -1
TIE = 1e-12

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Mdp:
    """The first three are indexed by state, action and outcome. A next state may be END."""

    next_states: NDArray[np.int32]
    probabilities: Floats
    rewards: Floats
    start: Floats  # the chance of starting in each state

    @classmethod
    def from_gymnasium(cls, environment: Any) -> Self:
        """From a toy-text environment's table. Its time limit is ignored."""
        inner = getattr(environment, "unwrapped", None)
        if inner is None or not (hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")):
            raise BadInputError(
                f"{environment!r:.80} is neither a map nor a toy-text environment with a table P"
            )
        most = max(len(outcomes) for row in inner.P.values() for outcomes in row.values())
        shape = (len(inner.P), len(inner.P[0]), most)
        start = np.array(inner.initial_state_distrib, float)
        mdp = cls(np.full(shape, END, np.int32), np.zeros(shape), np.zeros(shape), start)
        for state, action in np.ndindex(shape[:2]):
            for slot, (chance, following, reward, ends) in enumerate(inner.P[state][action]):
                if not 0 <= following < shape[0]:
                    raise BadInputError(f"its table leads to state {following}, which it lacks")
                mdp.next_states[state, action, slot] = END if ends else following
                mdp.probabilities[state, action, slot] = chance
                mdp.rewards[state, action, slot] = reward
        if start.shape != shape[:1] or not np.allclose(mdp.probabilities.sum(axis=2), 1):
            raise BadInputError("its table's chances do not add up to 1 for every move")
        if not np.isfinite(mdp.rewards).all():
            raise BadInputError("its table has a reward that is not finite")
        return mdp

    @property
    def state_count(self) -> int:
        return int(self.next_states.shape[0])

    @property
    def action_count(self) -> int:
        return int(self.next_states.shape[1])

    def optimal_values(self, discount: float) -> Floats:
        return iterate_values(self, discount, None)

    def optimal_start_value(self, discount: float) -> float:
        return float(self.start @ self.optimal_values(discount))

    def start_value(self, action_values: Floats, discount: float) -> float:
        """The exact worth of acting greedily on these values, with ties broken at random."""
        best = action_values >= action_values.max(axis=1, keepdims=True) - TIE
        policy = best / best.sum(axis=1, keepdims=True)
        return float(self.start @ iterate_values(self, discount, policy))
