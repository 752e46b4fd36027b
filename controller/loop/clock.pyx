"""The loop's sense of time."""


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
