"""A tabular model learned from sampled moves, and the values planned on it."""

from libc.math cimport INFINITY

import numpy as np

# With optimism, an action keeps its start value until it has been tried this often.
OPTIMISTIC_TRIES = 3


cdef class Model:
    """`optimism` is the start value of every state and action, if it is not None."""

    def __init__(self, mdp, double discount, seed, optimism=None):
        self.simulator = Simulator(mdp, seed)
        shape = mdp.next_states.shape
        self.state_count, self.action_count, self.slots = shape
        self.discount, self.optimism = discount, optimism or 0.0
        self.tries_to_trust = 1 if optimism is None else OPTIMISTIC_TRIES
        self.tries, self.reward_sums = np.zeros(shape[:2], np.int64), np.zeros(shape[:2])
        self.reward_squares, self.bonuses = np.zeros((2, *shape[:2]))
        self.successors, self.counts = np.zeros(shape, np.int32), np.zeros(shape, np.int64)
        self.q = np.full(shape[:2], self.optimism)
        self.padded_values = np.full(self.state_count + 1, self.optimism)
        self.padded_values[0] = 0.0
        self.values = &self.padded_values[1]

    @property
    def action_values(self):
        return np.asarray(self.q)

    @property
    def visited(self):
        return np.asarray(self.tries).any(axis=1)

    def give_benefit_of_doubt(self, standard_errors):
        """Plan as if each mean reward were this many standard errors higher."""
        tries = np.maximum(self.tries, 1)
        variances = np.asarray(self.reward_squares) / tries - (self.reward_sums / tries) ** 2
        self.bonuses = standard_errors * np.sqrt(variances.clip(0) / tries)

    def tables(self):
        """Tries and summed rewards by state and action; next states and counts by slot."""
        return tuple(map(np.asarray, (self.tries, self.reward_sums, self.successors, self.counts)))

    cdef int try_move(self, int state, int action) noexcept:
        """Make a real move, learn from it, and return the next state."""
        cdef int following = self.simulator.sample(state, action), slot = 0
        cdef int32_t* seen = &self.successors[state, action, 0]
        while self.counts[state, action, slot] and seen[slot] != following:
            slot += 1
        seen[slot] = following
        self.counts[state, action, slot] += 1
        self.tries[state, action] += 1
        self.reward_sums[state, action] += self.simulator.reward
        self.reward_squares[state, action] += self.simulator.reward * self.simulator.reward
        self.steps += 1
        return following

    cdef double expected(self, int state, int action, const double* values) noexcept:
        """The mean of `values` over the next states seen so far."""
        cdef double total = 0.0
        cdef int slot
        for slot in range(self.slots):
            total += self.counts[state, action, slot] * values[self.successors[state, action, slot]]
        return total / self.tries[state, action]

    cdef double action_value(self, int state, int action) noexcept:
        if self.tries[state, action] < self.tries_to_trust:
            return self.optimism
        cdef double mean_reward = self.reward_sums[state, action] / self.tries[state, action]
        mean_reward += self.bonuses[state, action]
        return mean_reward + self.discount * self.expected(state, action, self.values)

    cdef double bellman_error(self, int state) noexcept:
        """How much a backup would change the state's value."""
        cdef double best = -INFINITY
        cdef int action
        for action in range(self.action_count):
            best = max(best, self.action_value(state, action))
        return abs(best - self.values[state])

    cdef void back_up(self, int state) noexcept:
        cdef double best = -INFINITY
        cdef int action
        for action in range(self.action_count):
            self.q[state, action] = self.action_value(state, action)
            best = max(best, self.q[state, action])
        self.values[state] = best
