from libc.stdint cimport int64_t

from gibbsarm.controller.motion.chain cimport Chain, Pose
from gibbsarm.controller.motion.geometry cimport Vec


cdef class TrueShape:
    cdef readonly object model
    cdef readonly dict state
    cdef Chain whole, damaged
    cdef int jammed, reversed
    cdef int64_t damage_tick
    cdef double sag_rad_per_m
    cdef int64_t[::1] ticks
    cdef double[::1] last_whole_rad  # the pose in which the damage struck

    cdef void age(self, const double* links_rad) noexcept nogil
    cdef int place(self, const double* links_rad, Pose* pose) noexcept nogil
    cdef Vec tip_at(self, const double* links_rad) noexcept nogil
    cdef void find_real_angles(
        self, const double* links_rad, double* real_rad, Pose* pose
    ) noexcept nogil
