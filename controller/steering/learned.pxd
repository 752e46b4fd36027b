from gibbsarm.controller.learning.learner cimport Learner
from gibbsarm.controller.motion.clearance cimport Clearance
from gibbsarm.controller.motion.geometry cimport Vec

cdef enum:
    AXES = 3

# Steps start to shrink about this many full steps from the target.
cdef double NEAR_STEPS


# Offsets and distances are in metres, or in a sensor's units. Unused axes stay 0.
cdef class LearnedSteering:
    cdef Learner learner
    cdef Clearance clearance
    cdef int joint_count
    cdef readonly object stance_rad  # the pose to lean toward, and how far from it the lean is 1
    cdef double[:, ::1] stance
    cdef readonly int ticks_per_decision
    cdef readonly double tick_step_rad, decision_step_rad, slowness
    cdef double near, centring, avoidance, allowance

    cdef void set_length(self, double arm_length) noexcept nogil
    cpdef double step_scale(self, double distance) noexcept nogil
    cpdef double reward(self, double before, double after, double scale) noexcept nogil
    cdef void fill_state(self, const double* joints_rad, Vec offset, double* state) noexcept nogil
    cdef bint locate(self, const double* joints_rad, Vec offset, float* place) noexcept nogil
    cdef void decide(self, const double* joints_rad, Vec offset, bint greedy) noexcept nogil
    cdef void lean_from_obstacles(
        self, const double* joints_rad, double distance, float* lean
    ) noexcept nogil
    cdef double step_share(self, double distance, double unseen_rad) noexcept nogil
