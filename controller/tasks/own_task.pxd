from libc.stdint cimport int64_t

from gibbsarm.controller.learning.learner cimport Learner
from gibbsarm.controller.learning.memory cimport Transition
from gibbsarm.controller.loop.channel cimport Channel
from gibbsarm.controller.loop.clock cimport Clock
from gibbsarm.controller.loop.records cimport MAX_SAMPLE, Record
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS, Chain
from gibbsarm.controller.motion.geometry cimport Vec


cdef struct Question:
    double seconds
    double has_stalled
    double opening  # of the jaw as commanded, from 0 to 1
    Vec tip_m
    double sample[MAX_SAMPLE]
    double joints_rad[MAX_JOINTS]
    double aim_rad[MAX_JOINTS]  # the pose that tip steps have led to


cdef class OwnTask(Task):
    cdef readonly int64_t late_ticks  # spent holding, for want of an answer
    cdef readonly dict state
    cdef public int64_t episodes_left  # it finishes at 0
    cdef double step_cost
    cdef Learner learner
    cdef Chain chain
    cdef Clock clock
    cdef Channel channel
    cdef Question question
    cdef int ticks_per_decision, ticks_left
    cdef int64_t[::1] ticks
    cdef double[::1] last_reward
    cdef int64_t asked_ns, patience_ns
    cdef bint has_stalled, was_rewarded, was_refused, is_in_episode
    cdef bint is_frozen, has_asked, answer_is_stale, move_is_whole, has_lesson
    cdef bint may_be_blamed  # the last action, since no rest or gap in the samples has come between
    cdef Outcome outcome
    cdef Transition lesson
    cdef float[:, ::1] places  # the state left, and the state reached
    cdef float[::1] action, step_made

    cdef void ask(self, const Record* record) noexcept nogil
    cdef bint hear(self, Record* record) noexcept nogil
    cdef void decide(self, Record* record) noexcept nogil
    cdef double shaped(self, double reward, bint terminated) noexcept nogil
    # Set `step_made` to what the last action came to, and add to the question.
    cdef void look_back(self, const Record* record) noexcept nogil
    # Given what follows the state in an answer. Within an episode, `action` has been chosen.
    cdef void set_off(self, const double* rest) noexcept nogil
    cdef void step(self, Record* record, double* wanted_rad) noexcept nogil
