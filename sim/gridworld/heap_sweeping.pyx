"""Classic prioritized sweeping (Moore and Atkeson, 1993): a heap, and lists of predecessors."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t

from gibbsarm.sim.gridworld.model cimport Model

import numpy as np

# Relative, because far from the goal every value is tiny and still decides the policy.
cdef double SETTLED_SHARE = 1e-10
cdef double SETTLED_FLOOR = 1e-300
cdef int ABSENT = -1


@cython.final
cdef class Heap:
    """Holds each state at most once, the most urgent first."""

    cdef int size
    cdef int32_t[::1] states, places
    cdef double[::1] priorities

    def __init__(self, state_count):
        self.states = np.zeros(state_count, np.int32)
        self.places = np.full(state_count, ABSENT, np.int32)
        self.priorities = np.zeros(state_count)

    cdef inline void put(self, int place, int state) noexcept:
        self.states[place], self.places[state] = state, place

    cpdef void raise_to(self, int state, double priority) noexcept:
        cdef int place = self.places[state]
        if place == ABSENT:
            place, self.size = self.size, self.size + 1
        elif priority <= self.priorities[state]:
            return
        self.priorities[state] = priority
        while place > 0 and self.priorities[self.states[(place - 1) // 2]] < priority:
            self.put(place, self.states[(place - 1) // 2])
            place = (place - 1) // 2
        self.put(place, state)

    cpdef int pop(self) noexcept:
        self.size -= 1
        cdef int first = self.states[0], last = self.states[self.size], place = 0, child = 1
        while child < self.size:
            if child + 1 < self.size and (
                self.priorities[self.states[child + 1]] > self.priorities[self.states[child]]
            ):
                child += 1
            if self.priorities[self.states[child]] <= self.priorities[last]:
                break
            self.put(place, self.states[child])
            place, child = child, 2 * child + 1
        self.put(place, last)
        self.places[first] = ABSENT
        return first


def predecessor_lists(Model model):
    """The states that have led to state s are sources[starts[s]:starts[s + 1]]."""
    successors = np.asarray(model.successors)
    seen = (np.asarray(model.counts) > 0) & (successors >= 0)
    pairs = np.unique(successors[seen].astype(np.int64) * model.state_count + np.nonzero(seen)[0])
    targets, sources = np.divmod(pairs, model.state_count)
    return np.searchsorted(targets, np.arange(model.state_count + 1)).astype(np.int64), sources


def sweep_until_settled(Model model not None):
    """Back up the state with the largest Bellman error until none is left. Returns the count."""
    cdef const int64_t[::1] starts, sources
    starts, sources = predecessor_lists(model)
    cdef Heap heap = Heap(model.state_count)
    cdef int64_t backups = 0, index
    cdef int state
    for state in range(model.state_count):
        queue_if_unsettled(heap, model, state)
    while heap.size:
        state = heap.pop()
        model.back_up(state)
        for index in range(starts[state], starts[state + 1]):
            queue_if_unsettled(heap, model, sources[index])
        backups += 1
        if backups % 100_000 == 0:
            PyErr_CheckSignals()
    # A state's best value can be settled while its other actions' values are stale.
    for state in range(model.state_count):
        model.back_up(state)
    return backups


cdef inline void queue_if_unsettled(Heap heap, Model model, int state) noexcept:
    cdef double error = model.bellman_error(state)
    if error > SETTLED_SHARE * abs(model.values[state]) + SETTLED_FLOOR:
        heap.raise_to(state, error)
