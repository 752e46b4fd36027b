from gibbsarm.controller.motion.chain cimport MAX_JOINTS, Chain
from gibbsarm.controller.motion.clearance cimport Clearance

# What the guard did to a request. The three lower bits are clearance.Obstacle.
cpdef enum Restraint:
    JOINT_LIMIT = 8
    RATE = 16
    LEAD = 32


cdef class Guard:
    cdef readonly Chain chain
    cdef readonly Clearance clearance
    cdef readonly int joint_count
    cdef readonly double max_step_rad
    cdef double max_step_change_rad, max_lead_rad
    cdef double lower_rad[MAX_JOINTS]
    cdef double upper_rad[MAX_JOINTS]
    cdef double[::1] goal_rad, step_rad
    cdef readonly dict state

    cdef void restart(self, const double* measured_rad) noexcept nogil
    cdef void hold(self) noexcept nogil
    cdef int advance(self, const double* measured_rad, const double* wanted_rad) noexcept nogil
    cdef double allowed_step_rad(
        self, int joint, double measured_rad, double wanted_rad, int* restraints
    ) noexcept nogil
    cdef int stop_closing_joints(self, const double* measured_rad) noexcept nogil
