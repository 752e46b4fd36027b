from libc.stdint cimport int64_t, uint8_t, uint32_t

from gibbsarm.controller.motion.chain cimport MAX_JOINTS

cdef enum:
    MAX_SAMPLE = 24  # numbers


# Bits of Record.events. The lower ones are the guard's.
cpdef enum Event:
    BAD_REPLY = 64
    STALL = 128
    TASK_PAUSED = 256
    AFTER_BREAK = 512  # nothing is learned from the move that led to this tick
    NO_SAMPLE = 1024
    OUT_OF_VIEW = 2048  # the sensor works, but for some time has seen nothing
    TASK_LATE = 4096
    REWARDED = 8192  # by a user's task
    ARRIVED = 16384  # at a target of practice, or at the end of a task's episode
    BETWEEN_EPISODES = 32768  # of a user's task, when geometry moves the arm


cdef struct Record:
    int64_t tick
    int64_t due_ns, late_ns, bus_ns, compute_ns
    int64_t skipped_periods
    int64_t events
    double reward, td_error, error
    double tip[3]
    double target[3]
    double joints_rad[MAX_JOINTS]
    double goals_rad[MAX_JOINTS]
    double action[MAX_JOINTS]
    double hottest_c, most_duty
    int64_t sample_age_ns
    double sample[MAX_SAMPLE]
    double sample_joints_rad[MAX_JOINTS]


cdef class RecordRing:
    cdef readonly object dtype
    cdef object rows
    cdef uint8_t[:, ::1] slots
    cdef Py_ssize_t[:, ::1] spans  # of each column: where it is in a Record, and its bytes
    cdef uint32_t pushed, drained
    cdef readonly uint32_t dropped

    cdef bint is_full(self) noexcept nogil
    cdef void push(self, const Record* record) noexcept nogil
