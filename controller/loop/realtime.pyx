"""Real time on Linux: the clock, and the privileges that keep a thread on time."""

cimport cython
from libc.errno cimport EINTR
from libc.stdint cimport int64_t
from posix.mman cimport MCL_CURRENT, MCL_ONFAULT, mlockall
from posix.time cimport CLOCK_MONOTONIC, TIMER_ABSTIME, clock_nanosleep, timespec

from gibbsarm.controller.loop.clock cimport Clock, monotonic_ns

import os

# Below the kernel's interrupt threads (50), which carry the serial bytes.
PRIORITY = 45


@cython.final
cdef class RealTimeClock(Clock):
    """Ticks fall on a fixed grid, so lateness never adds up. Missed ticks are not made up."""

    def __init__(self, double rate_hz):
        super().__init__(rate_hz)
        self.real_time = True

    cdef void start(self) noexcept nogil:
        self.due_ns = monotonic_ns()

    cdef int wait(self) noexcept nogil:
        cdef int64_t last_due_ns = self.due_ns
        self.sleep_to_next_mark()
        if self.late_ns > self.period_ns // 2:
            # Two goals in quick succession would break the speed limit.
            self.sleep_to_next_mark()
        self.due_ns += self.late_ns // self.period_ns * self.period_ns
        self.late_ns %= self.period_ns
        return (self.due_ns - last_due_ns) // self.period_ns - 1

    cdef void sleep_to_next_mark(self) noexcept nogil:
        cdef timespec mark
        self.due_ns += ((monotonic_ns() - self.due_ns) // self.period_ns + 1) * self.period_ns
        mark.tv_sec, mark.tv_nsec = self.due_ns // 1000000000, self.due_ns % 1000000000
        while clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &mark, NULL) == EINTR:
            pass
        self.late_ns = monotonic_ns() - self.due_ns


def go_real_time():
    """Give the calling thread what is permitted, and return the names of what is not."""
    refused = []
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    except OSError:
        refused.append("real-time priority")
    else:
        # Without the priority, pinning would only keep the thread off an idle core.
        try:
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        except OSError:
            refused.append("CPU pinning")
    if mlockall(MCL_CURRENT | MCL_ONFAULT) != 0:
        refused.append("memory locking")
    return refused
