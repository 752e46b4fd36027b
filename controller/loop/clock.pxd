from libc.stdint cimport int64_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef inline int64_t monotonic_ns() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return <int64_t>now.tv_sec * 1000000000 + now.tv_nsec


cdef class Clock:
    cdef readonly double rate_hz
    cdef readonly bint real_time
    cdef int64_t period_ns
    cdef int64_t due_ns  # when the present tick should have begun
    cdef int64_t late_ns  # how much later it did

    cdef void start(self) noexcept nogil
    # Wait for the next tick, and return how many whole periods were missed.
    cdef int wait(self) noexcept nogil
