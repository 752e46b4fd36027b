"""Exploration for sparse rewards: hold one action for many steps, until the world answers.

Random steps cancel out, and never get far. An answer is the end of an episode, or a reward that
changes while the action does not. Each makes holds rarer, so dense rewards soon put a stop to them.
"""

cimport cython
from libc.string cimport memcpy

from gibbsarm.controller.numerics cimport random_below, random_unit

import numpy as np

cdef int LONGEST_STEPS = 64
cdef double KEPT_AFTER_ANSWER = 0.7
cdef double LEAST_CHANCE = 1e-6


@cython.final
cdef class Holds:
    def __init__(self, settings, actions):
        # Of ordered actions, only the two ends go anywhere fast.
        self.choices = 2 if settings.smoothing else settings.action_bins
        self.stride = (settings.action_bins - 1) // (self.choices - 1)
        state = {"hold": np.array([settings.hold_chance, 0, 0, 0, 0])}
        self.held_bins = state["held_bins"] = np.zeros(actions, np.uint8)
        cdef double[::1] numbers = state["hold"]
        self.hold, self.state = <Hold*>&numbers[0], state

    cdef void override(self, uint8_t* action_bins) noexcept nogil:
        """Replace an action that is about to be taken, if a hold is under way.

        A second choice with no lesson between, as after a reset, ends the hold.
        """
        if not self.hold.is_due:
            self.hold.steps_left = 0
        self.hold.is_due = False
        if self.hold.steps_left > 0:
            memcpy(action_bins, &self.held_bins[0], self.held_bins.shape[0])
            self.hold.steps_left -= 1
            self.hold.steps_made += 1

    cdef void watch(self, const Transition* seen, uint64_t* random) noexcept nogil:
        """Holds begin here, so a controller that is not learning begins none."""
        cdef Hold* hold = self.hold
        cdef int dimension
        if seen.terminated or (hold.steps_made > 1 and seen.reward != hold.reward):
            hold.chance *= KEPT_AFTER_ANSWER if hold.chance > LEAST_CHANCE else 0.0
            hold.steps_left = 0
        hold.reward, hold.is_due = seen.reward, True
        if hold.steps_left > 0:
            return
        hold.steps_made = 0
        if random_unit(random) < hold.chance:
            hold.steps_left = 1 + random_below(random, LONGEST_STEPS)
            for dimension in range(self.held_bins.shape[0]):
                self.held_bins[dimension] = self.stride * random_below(random, self.choices)
