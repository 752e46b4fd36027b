"""The control loop, the same for every arm. A tick takes no GIL and allocates nothing."""

cimport cython
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, memset
from posix.unistd cimport usleep

from gibbsarm.controller.loop.arm cimport Arm, Reading
from gibbsarm.controller.loop.atomics cimport shared_load, shared_store
from gibbsarm.controller.loop.clock cimport Clock, monotonic_ns
from gibbsarm.controller.loop.records cimport Record, RecordRing
from gibbsarm.controller.loop.snapshot cimport Snapshot
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.guard cimport Guard

import numpy as np


@cython.final
cdef class Loop:
    cdef readonly Arm arm
    cdef readonly Guard guard
    cdef readonly Clock clock
    cdef public RecordRing records
    cdef public Snapshot snapshot
    cdef readonly dict state
    cdef int64_t[::1] ticks
    cdef readonly int64_t overruns
    cdef uint32_t interrupted

    def __init__(self, Arm arm not None, Guard guard not None, Clock clock not None):
        if arm.joint_count != guard.joint_count:
            raise ValueError("the arm and the guard have different numbers of joints")
        self.arm, self.guard, self.clock = arm, guard, clock
        self.state = {"ticks": np.zeros(1, np.int64)}
        self.ticks = self.state["ticks"]

    @property
    def tick_count(self):
        return self.ticks[0]

    def interrupt(self):
        """Make `run` return after the present tick. Any thread may call this."""
        shared_store(&self.interrupted, True)

    def run(self, Task task not None, int64_t ticks):
        """Run until the task is done, or for this many ticks."""
        cdef Outcome outcome = Outcome.RUNNING
        with nogil:
            self.clock.start()
            while outcome == Outcome.RUNNING:
                if ticks <= 0:
                    outcome = Outcome.FINISHED
                elif shared_load(&self.interrupted):
                    outcome = Outcome.INTERRUPTED
                elif self.records is not None and self.records.is_full():
                    usleep(500)  # simulated time can wait for the disk
                else:
                    outcome = self.tick(task)
                    ticks -= 1
        return outcome

    cdef Outcome tick(self, Task task) noexcept nogil:
        cdef Record record
        cdef Reading reading
        cdef double wanted_rad[MAX_JOINTS]
        cdef size_t joint_bytes = self.guard.joint_count * sizeof(double)
        memset(&record, 0, sizeof(record))
        record.skipped_periods = self.clock.wait()
        record.tick = self.ticks[0]
        record.due_ns, record.late_ns = self.clock.due_ns, self.clock.late_ns
        cdef int64_t deadline_ns = record.due_ns + self.clock.period_ns, began_ns = monotonic_ns()

        self.arm.read(&reading, deadline_ns)
        memcpy(record.joints_rad, reading.joints_rad, joint_bytes)
        memcpy(record.goals_rad, &self.guard.goal_rad[0], joint_bytes)
        task.choose(&record, record.goals_rad, True, wanted_rad)
        record.events |= self.guard.advance(record.joints_rad, wanted_rad)
        memcpy(record.goals_rad, &self.guard.goal_rad[0], joint_bytes)
        self.arm.write(record.goals_rad, deadline_ns)
        cdef Outcome outcome = task.learn(&record)

        self.ticks[0] += 1
        record.compute_ns = monotonic_ns() - began_ns
        if self.records is not None:
            self.records.push(&record)
        if self.snapshot is not None and outcome != Outcome.DIVERGED:
            self.snapshot.serve()
        return outcome
