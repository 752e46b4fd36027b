from libc.stdint cimport int64_t

from gibbsarm.controller.loop.arm cimport Reading, Reply
from gibbsarm.controller.loop.task cimport Outcome
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.guard cimport Guard

cdef enum:
    STALLS_TO_LATCH = 3


cdef class Monitor:
    cdef Guard guard
    cdef public double least_voltage_v
    cdef public bint watches_heat, watches_stalls
    cdef readonly Reading latest
    cdef readonly int stalled_joint
    cdef readonly int64_t stalls, bad_replies
    # When each thing was last seen to be well.
    cdef int64_t reply_well_ns, voltage_well_ns, warmth_well_ns, heat_well_ns, flags_well_ns
    cdef int64_t joint_well_ns[MAX_JOINTS]
    cdef double joint_well_rad[MAX_JOINTS]
    cdef int64_t stall_times_ns[STALLS_TO_LATCH]
    cdef int64_t backing_until_ns
    cdef int straining_joints, still_joints  # as bits, at the latest good reading
    cdef double relief_rad[MAX_JOINTS]

    cdef void start(self, int64_t now_ns) noexcept nogil
    cdef Outcome check(self, Reply reply, const Reading* reading, int64_t now_ns) noexcept nogil
    cdef bint is_far_behind(self, int joint, double measured_rad) noexcept nogil
    cdef void note_strain(self, const double* joints_rad) noexcept nogil
    cdef bint find_relief(self) noexcept nogil
    cdef bint detect_stall(self, const double* joints_rad, int64_t now_ns) noexcept nogil
    cdef bint stalls_repeat(self) noexcept nogil
