"""Samples moves from a decision process. Learners see it through this alone."""

from gibbsarm.controller.numerics cimport random_unit

import numpy as np

from gibbsarm.controller.numerics import stream_seed


cdef class Simulator:
    def __init__(self, mdp, seed):
        self.next_states, self.probabilities = mdp.next_states, mdp.probabilities
        self.rewards, self.start_cumulative = mdp.rewards, np.cumsum(mdp.start)
        self.random = stream_seed(seed, "gridworld")

    cpdef int restart(self) noexcept:
        cdef int low = 0, high = self.start_cumulative.shape[0] - 1, middle
        cdef double draw = random_unit(&self.random) * self.start_cumulative[high]
        while low < high:
            middle = (low + high) // 2
            if self.start_cumulative[middle] > draw:
                high = middle
            else:
                low = middle + 1
        return low

    cdef int sample(self, int state, int action) noexcept:
        cdef double draw = random_unit(&self.random)
        cdef int outcome, chosen = 0
        for outcome in range(self.next_states.shape[2]):
            if draw >= 0.0 and self.probabilities[state, action, outcome] > 0.0:
                chosen = outcome
            draw -= self.probabilities[state, action, outcome]
        self.reward = self.rewards[state, action, chosen]
        return self.next_states[state, action, chosen]

    def move(self, int state, int action):
        """The next state, or END. `reward` is then this move's."""
        if not (0 <= state < self.next_states.shape[0] and 0 <= action < self.next_states.shape[1]):
            raise ValueError("no such state or action")
        return self.sample(state, action)
