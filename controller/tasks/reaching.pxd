from libc.stdint cimport uint8_t

from gibbsarm.controller.learning.learner cimport Learner
from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.loop.task cimport Task
from gibbsarm.controller.motion.chain cimport Chain
from gibbsarm.controller.motion.geometry cimport Vec

cdef enum:
    DIRECTIONS = 3


cdef inline Vec as_vec(const double* values) noexcept nogil:
    return Vec(values[0], values[1], values[2])


cdef class Reaching(Task):
    cdef Learner learner
    cdef Chain chain
    cdef int joint_count
    cdef int ticks_per_decision
    cdef double tick_step_rad, decision_step_rad
    cdef double slowness  # how many times longer a move takes than under the default limits
    cdef double near_m, centring, tolerance_m
    cdef const double[:, ::1] targets_m

    cdef double step_scale(self, double distance_m) noexcept nogil
    cdef bint locate(self, const double* joints_rad, Vec offset_m, uint8_t* bins) noexcept nogil
    cdef void measure(self, Record* record, int target) noexcept nogil
    cdef void decide(self, const Record* record, bint greedy) noexcept nogil
    cdef void follow_decision(
        self, Record* record, const double* goals_rad, double* wanted_rad
    ) noexcept nogil
