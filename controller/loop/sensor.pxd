from libc.stdint cimport int64_t

from gibbsarm.controller.loop.clock cimport Clock
from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.loop.task cimport Outcome
from gibbsarm.controller.motion.chain cimport MAX_JOINTS

cdef enum:
    HISTORY = 1024  # ticks: over a second at the highest rate


cpdef enum SampleKind:
    SEEN
    UNSEEN  # the sensor works, but has nothing in view
    MALFORMED


cdef struct Progress:
    int64_t now_ns
    int64_t readings
    int64_t heard_ns  # when the newest sample was taken,
    int64_t seen_ns  # and the newest that had a value


cdef class Sensor:
    cdef bint follows_tip
    cdef double tolerance
    # The value, and the pose, when it last changed by more than the tolerance.
    cdef bint is_still, is_identical
    cdef double still_value[3]
    cdef double still_since_rad[MAX_JOINTS]
    cdef readonly int dimensions, width  # with the extras
    cdef readonly int64_t late, missing, malformed
    cdef int joint_count
    cdef bint real_time
    cdef int64_t period_ns, max_age_ns, patience_ns, well_ns
    cdef Progress* progress
    cdef int64_t[::1] times_ns
    cdef double[:, ::1] poses_rad
    cdef double[::1] value
    cdef readonly dict state

    cdef void start(self) noexcept nogil
    cdef Outcome observe(self, Record* record) noexcept nogil
    cdef bint is_frozen(self, const Record* record) noexcept nogil
    # Pass each waiting sample to `accept`. False if no more will ever come.
    cdef bint gather(self, const double* joints_rad) noexcept nogil
    cdef void accept(self, SampleKind kind, int64_t taken_ns, const double* value) noexcept nogil
    cdef void recall_pose(self, int64_t when_ns, double* joints_rad) noexcept nogil
