"""A fixed ring of the latest transitions."""

cimport cython
from libc.string cimport memcmp, memcpy

from gibbsarm.controller.numerics cimport random_below

import numpy as np


@cython.final
cdef class Memory:
    def __init__(self, size, states, actions):
        state = self.state = {}
        self.size = size
        self.places = state["replay_states"] = np.zeros((size, states), np.float32)
        self.next_places = state["replay_next_states"] = np.zeros((size, states), np.float32)
        self.actions = state["replay_actions"] = np.zeros((size, actions), np.float32)
        self.rewards = state["replay_rewards"] = np.zeros(size, np.float32)
        self.terminated = state["replay_terminated"] = np.zeros(size, np.uint8)

    cdef void store(self, const Transition* seen, int64_t lesson) noexcept nogil:
        """`lesson` is how many came before. Ages mean nothing until this has been called."""
        if self.size == 0:
            return
        cdef int slot = lesson % self.size
        self.newest, self.stored = slot, min(lesson + 1, self.size)
        memcpy(&self.places[slot, 0], seen.place, self.places.strides[0])
        memcpy(&self.next_places[slot, 0], seen.next_place, self.places.strides[0])
        memcpy(&self.actions[slot, 0], seen.action, self.actions.strides[0])
        self.rewards[slot], self.terminated[slot] = seen.reward, seen.terminated

    cdef int slot(self, int age) noexcept nogil:
        cdef int slot = self.newest - min(age, self.stored - 1)
        return slot + self.size if slot < 0 else slot

    cdef Transition recall(self, int age, int delay) noexcept nogil:
        """Its action is the one that caused it, which was taken `delay` steps earlier."""
        cdef int slot = self.slot(age)
        return Transition(
            &self.places[slot, 0],
            &self.actions[self.slot(age + delay), 0],
            self.rewards[slot],
            &self.next_places[slot, 0],
            self.terminated[slot],
        )

    cdef int random_age(self, uint64_t* random) noexcept nogil:
        cdef int age = self.newest - <int>random_below(random, self.stored)
        return age + self.size if age < 0 else age

    cdef bint leads_on(self, int age) noexcept nogil:
        """Whether the transition after this one began where this one ended."""
        cdef int slot = self.slot(age)
        if not 0 < age < self.stored or self.terminated[slot]:
            return False
        return not memcmp(
            &self.next_places[slot, 0], &self.places[self.slot(age - 1), 0], self.places.strides[0]
        )
