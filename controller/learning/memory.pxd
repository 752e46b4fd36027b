cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef struct Transition:
    const float* place  # the state, as its cover takes it
    const float* action  # each dimension from -1 to 1
    float reward
    const float* next_place
    bint terminated


# Transitions are named by age: the newest is 0.
@cython.final
cdef class Memory:
    cdef int size, stored, newest
    cdef float[:, ::1] places, next_places, actions
    cdef float[::1] rewards
    cdef uint8_t[::1] terminated
    cdef readonly dict state

    cdef void store(self, const Transition* seen, int64_t lesson) noexcept nogil
    cdef int slot(self, int age) noexcept nogil
    cdef Transition recall(self, int age, int delay) noexcept nogil
    cdef int random_age(self, uint64_t* random) noexcept nogil
    cdef bint leads_on(self, int age) noexcept nogil
