"""The loop's sense of time."""

from posix.unistd cimport usleep


cdef class Clock:
    """Simulated time: every tick is on time, and none is waited for."""

    def __init__(self, double rate_hz):
        self.rate_hz = rate_hz
        self.period_ns = round(1e9 / rate_hz)

    cdef void start(self) noexcept nogil:
        pass

    cdef int wait(self) noexcept nogil:
        self.due_ns += self.period_ns
        return 0


cdef class PacedClock(Clock):
    """Simulated time that goes no faster than real time, for an onlooker's sake."""

    cdef int64_t next_ns

    cdef int wait(self) noexcept nogil:
        cdef int64_t early_ns = self.next_ns - monotonic_ns()
        if early_ns > 0:
            usleep(early_ns // 1000)
        self.next_ns += self.period_ns - min(early_ns, 0)
        return Clock.wait(self)
