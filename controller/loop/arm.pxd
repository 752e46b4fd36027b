from libc.stdint cimport int64_t

from gibbsarm.controller.motion.chain cimport MAX_JOINTS


cdef struct Reading:
    double joints_rad[MAX_JOINTS]


# Anything that reads joints and accepts goals. Both calls return by the deadline.
cdef class Arm:
    cdef readonly int joint_count

    cdef bint read(self, Reading* reading, int64_t deadline_ns) noexcept nogil
    cdef bint write(self, const double* goals_rad, int64_t deadline_ns) noexcept nogil
