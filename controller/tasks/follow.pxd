cimport cython

from gibbsarm.controller.loop.task cimport Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.guard cimport Guard


cdef struct Feedback:
    double expected_rad, asked_rad
    double catch_up  # the share of its lag that the joint makes up in a tick
    double offset_rad
    double boldness  # the share of a soft joint's correction that is asked for
    double way  # from -1 to 1


cdef class Target:
    cdef double period_s
    cdef int joint_count
    cdef double[::1] pose_rad
    cdef public bint will_end
    cdef bint is_still  # at the last pose that it has been given

    cdef void advance(self, bint is_held) noexcept nogil
    cdef void restart(self) noexcept nogil


@cython.final
cdef class Follow(Task):
    cdef Guard guard
    cdef Target target
    cdef readonly double seconds
    cdef readonly bint has_stalled, was_blocked, is_over
    cdef Feedback feedbacks[MAX_JOINTS]
    cdef double[::1] frictions
    cdef double held_s, near_s, settling_s, least_miss

    cdef void begin_again(self) noexcept nogil
    cdef void take_over(self, const double* goals_rad) noexcept nogil
    cdef double shortfall_rad(self, int joint, double goal_rad) noexcept nogil
    cdef void integrate(self, int joint, double measured_rad, double goal_rad) noexcept nogil
    cdef double load_rad(self, int joint) noexcept nogil
    cdef double corrected_rad(self, int joint, double measured_rad) noexcept nogil
    cdef void watch_arrival(self, const double* measured_rad) noexcept nogil
