"""The one interface behind which the loop sees simulated and real arms."""


cdef class Arm:
    cdef Reply read(self, Reading* reading, int64_t deadline_ns) noexcept nogil:
        return Reply.MISSING

    cdef bint write(self, const double* goals_rad, int64_t deadline_ns) noexcept nogil:
        return False
