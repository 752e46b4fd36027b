from libc.stdint cimport int64_t, uint64_t

from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.motion.geometry cimport Vec
from gibbsarm.controller.tasks.reaching cimport Reaching


cdef struct Progress:
    uint64_t random
    int64_t target
    int64_t decisions_on_target
    int64_t ticks_since_decision
    int64_t move_is_whole
    int64_t moves_seen


# A move is two rows, before and after: the joint angles, then the tip.
cdef class Practice(Reaching):
    cdef Progress* progress
    cdef double[:, ::1] latest_move
    cdef double[:, :, ::1] moves
    cdef int hindsight_updates, patience_decisions
    cdef double reversed_share
    cdef bint has_lesson
    cdef Vec lesson_target
    cdef readonly dict state

    cdef void next_target(self) noexcept nogil
    cdef void finish_move(self, const Record* record) noexcept nogil
    cdef void remember(self, const double* move) noexcept nogil
    cdef double move_size(self, const double* move) noexcept nogil
    cdef Vec random_direction(self) noexcept nogil
    cdef Vec made_up_target(self, const double* move, double size) noexcept nogil
    cdef double teach(
        self, const double* move, double size, Vec target, bint is_real
    ) noexcept nogil
