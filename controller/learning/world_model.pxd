cimport cython
from libc.stdint cimport int32_t

from gibbsarm.controller.learning.memory cimport Memory, Transition


@cython.final
cdef class LeastSquares:
    cdef int inputs, width
    cdef float[::1] features, outputs  # write the one, and `predict` fills the other
    cdef float[:, ::1] coefficients
    cdef double[:, ::1] doubt
    cdef double[::1] doubts_at_first, gain
    cdef int32_t[::1] every_input
    cdef readonly dict state
    cdef readonly list buffers

    cdef void forget(self) noexcept nogil
    cdef double effect(self, int first_input, int inputs) noexcept nogil
    cdef const float* predict(self) noexcept nogil
    # Leaves in `outputs` what it predicted beforehand.
    cdef void fit(self, const float* wanted) noexcept nogil


cdef struct Evidence:
    double moves  # since the delay last changed
    double surprise, left  # fading sums of squares, before and after the echoes explain it


@cython.final
cdef class WorldModel:
    cdef int states, actions, waves, longest_delay
    cdef LeastSquares moves, echoes
    cdef float[:, ::1] frequencies
    cdef float[::1] outcome, surprise, no_action
    cdef Evidence* evidence
    cdef int32_t[::1] delay
    cdef readonly dict state
    cdef readonly list buffers

    cdef void fill_features(self, const float* place, const float* action) noexcept nogil
    # Fills in the next place, and returns the reward.
    cdef float predict(self, const float* place, const float* action, float* after) noexcept nogil
    # Learn from the newest transition.
    cdef void learn(self, Memory memory) noexcept nogil
    cdef bint hear_echoes(self, Memory memory) noexcept nogil
    cdef void choose_delay(self) noexcept nogil
