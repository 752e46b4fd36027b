cimport cython
from libc.stdint cimport uint8_t, uint64_t

from gibbsarm.controller.learning.memory cimport Transition


cdef struct Hold:
    double chance  # that one begins at any step
    double steps_left, steps_made
    double reward  # of its latest step
    double is_due  # whether there has been a lesson since the last choice


@cython.final
cdef class Holds:
    cdef Hold* hold
    cdef uint8_t[::1] held_bins
    cdef int choices, stride
    cdef readonly dict state

    cdef void override(self, uint8_t* action_bins) noexcept nogil
    cdef void watch(self, const Transition* seen, uint64_t* random) noexcept nogil
