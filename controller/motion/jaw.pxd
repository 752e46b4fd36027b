cdef class Jaw:
    cdef readonly bint is_driven  # until then its servo keeps whatever goal it had
    cdef readonly double command_rad, wanted_rad, still_s
    cdef double period_s, top_step_rad, full_squeeze_rad, squeeze_rad, lag_s, last_rad

    cdef void steer(self, double wanted_rad) noexcept nogil
    cdef void advance(self, double measured_rad, double duty) noexcept nogil
    cdef bint let_up(self, double measured_rad) noexcept nogil
