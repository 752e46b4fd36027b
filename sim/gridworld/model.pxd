from libc.stdint cimport int32_t, int64_t

from gibbsarm.sim.gridworld.simulator cimport Simulator


cdef class Model:
    cdef Simulator simulator
    cdef int state_count, action_count, slots
    cdef double discount, optimism
    cdef int tries_to_trust
    cdef int64_t[:, ::1] tries
    cdef double[:, ::1] reward_sums, bonuses
    cdef double[:, ::1] reward_squares
    # The next states seen after each state and action, and how often; unused slots count 0.
    cdef int32_t[:, :, ::1] successors
    cdef int64_t[:, :, ::1] counts
    cdef double[::1] padded_values
    cdef double* values  # values[END] is 0
    cdef double[:, ::1] q
    cdef readonly int64_t steps

    cdef int try_move(self, int state, int action) noexcept
    cdef double expected(self, int state, int action, const double* values) noexcept
    cdef double action_value(self, int state, int action) noexcept
    cdef double bellman_error(self, int state) noexcept
    cdef void back_up(self, int state) noexcept
