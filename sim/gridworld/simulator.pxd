from libc.stdint cimport int32_t, uint64_t

cdef enum:
    END = -1


cdef class Simulator:
    cdef const int32_t[:, :, ::1] next_states
    cdef const double[:, :, ::1] probabilities, rewards
    cdef const double[::1] start_cumulative
    cdef uint64_t random
    cdef readonly double reward  # of the latest move

    cpdef int restart(self) noexcept
    cdef int sample(self, int state, int action) noexcept
