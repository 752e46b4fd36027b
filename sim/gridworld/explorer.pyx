"""Gathers experience evenly, by walking to whichever moves have been tried least."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

from gibbsarm.sim.gridworld.model cimport Model
from gibbsarm.sim.gridworld.simulator cimport END

import numpy as np

cdef int QUOTA_GROWTH = 4


@cython.final
cdef class Explorer:
    """In each round it tries every move of every state found `quota` times.

    It finds its way by real-time dynamic programming on the steps to the nearest move still owed.
    The agent is only ever where its own moves, or a new episode, have put it.
    """

    cdef Model model
    cdef int state
    cdef readonly int64_t quota
    cdef int64_t owed, idle_steps, patience
    cdef uint8_t[::1] found
    cdef double[::1] padded_distances

    def __init__(self, Model model not None):
        self.model, self.quota = model, QUOTA_GROWTH
        self.found = np.zeros(model.state_count, np.uint8)
        self.padded_distances = np.zeros(model.state_count + 1)
        # It may be in a dead end that only a new episode can leave.
        self.patience = 10 * model.state_count + 1000
        self.arrive(END)

    def run(self, int64_t steps):
        cdef int action
        for _ in range(steps):
            while self.owed == 0:
                self.start_round()
            action = self.choose()
            self.idle_steps += 1
            if self.model.tries[self.state, action] < self.quota:
                self.owed -= 1
                self.idle_steps = 0
            self.arrive(self.model.try_move(self.state, action))

    def follow(self, const int64_t[::1] policy, int64_t steps):
        """Sample along a policy instead."""
        if policy.shape[0] != self.model.state_count:
            raise ValueError("the policy needs an action for each state")
        for _ in range(steps):
            self.idle_steps += 1
            self.arrive(self.model.try_move(self.state, policy[self.state]))

    cdef void start_round(self):
        self.quota *= QUOTA_GROWTH
        tries = np.asarray(self.model.tries)[np.asarray(self.found) != 0]
        self.owed = (self.quota - tries).clip(0).sum()
        self.padded_distances[:] = 0.0

    cdef int choose(self) noexcept:
        cdef double* distances = &self.padded_distances[1]
        cdef double distance, nearest = INFINITY
        cdef int action, chosen = 0
        for action in range(self.model.action_count):
            if self.model.tries[self.state, action] < self.model.tries[self.state, chosen]:
                chosen = action
        if self.model.tries[self.state, chosen] < self.quota:
            return chosen
        for action in range(self.model.action_count):
            distance = self.model.expected(self.state, action, distances)
            if distance < nearest:
                chosen, nearest = action, distance
        distances[self.state] = nearest + 1.0
        return chosen

    cdef void arrive(self, int state) noexcept:
        if state == END or self.idle_steps > self.patience:
            state, self.idle_steps = self.model.simulator.restart(), 0
            self.padded_distances[0] = self.padded_distances[1 + state]
        if not self.found[state]:
            self.found[state] = True
            self.owed += self.quota * self.model.action_count
        self.state = state
