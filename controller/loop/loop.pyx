"""The control loop, the same for every arm. A tick takes no GIL and allocates nothing."""

cimport cython
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, memset
from posix.unistd cimport usleep

from gibbsarm.controller.loop.arm cimport Arm, Reading, Reply
from gibbsarm.controller.loop.atomics cimport shared_load, shared_store
from gibbsarm.controller.loop.clock cimport Clock, monotonic_ns
from gibbsarm.controller.loop.emergency cimport EmergencyStop
from gibbsarm.controller.loop.monitor cimport Monitor
from gibbsarm.controller.loop.records cimport Event, Record, RecordRing
from gibbsarm.controller.loop.sensor cimport Sensor
from gibbsarm.controller.loop.snapshot cimport Snapshot
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.guard cimport REFUSALS, Guard

import numpy as np

# How much of a period the loop waits for the arm's reply.
READ_SHARE = 0.7
cdef int64_t LONGEST_PAUSE_NS = 250000000


cdef struct Timing:
    int64_t ticks, overruns
    int64_t refused_ticks  # in which an obstacle or a joint's limit held the arm back
    int64_t worst_late_ns, worst_bus_ns, worst_compute_ns


@cython.final
cdef class Loop:
    cdef readonly Arm arm
    cdef readonly Guard guard
    cdef readonly Clock clock
    cdef readonly Monitor monitor
    cdef public Sensor sensor
    cdef public EmergencyStop emergency_stop
    cdef public RecordRing records
    cdef public Snapshot snapshot
    cdef readonly dict state
    cdef readonly Timing timing
    cdef int64_t[::1] ticks
    cdef int64_t read_patience_ns
    cdef uint32_t interruption
    cdef bint unbroken  # the task's last step went out on time, and nothing else since
    cdef Outcome after_back_off
    cdef Task last_task

    def __init__(self, Arm arm not None, Guard guard not None, Clock clock not None):
        if arm.joint_count != guard.joint_count:
            raise ValueError("the arm and the guard have different numbers of joints")
        self.arm, self.guard, self.clock, self.monitor = arm, guard, clock, Monitor(guard)
        self.read_patience_ns = int(READ_SHARE * clock.period_ns)
        self.state = {"ticks": np.zeros(1, np.int64)}
        self.ticks = self.state["ticks"]

    @property
    def tick_count(self):
        return self.ticks[0]

    @property
    def interrupted(self):
        """While true, `run` returns before the next tick. Any thread may set it."""
        return shared_load(&self.interruption) != 0

    @interrupted.setter
    def interrupted(self, bint value):
        shared_store(&self.interruption, value)

    def run(self, Task task not None, int64_t ticks):
        """Run for this many ticks, or until the task is done or something stops it."""
        cdef Outcome outcome = Outcome.RUNNING
        self.arm.goal_count = self.arm.joint_count + self.guard.jaw.is_driven
        cdef int64_t last_due_ns = self.clock.due_ns
        cdef bint is_first = self.last_task is None
        if task is not self.last_task or self.clock.real_time:
            self.unbroken, self.last_task = not self.clock.real_time, task
            if self.after_back_off != Outcome.STALLED:
                self.after_back_off = Outcome.RUNNING
        with nogil:
            if self.sensor is not None:
                self.sensor.start()
            self.clock.start()
            # Short runs in a row are watched as one, or nothing would last long enough to count.
            if is_first or self.clock.due_ns - last_due_ns > LONGEST_PAUSE_NS:
                self.monitor.start(self.clock.due_ns)
            if self.clock.real_time:
                self.guard.hold()
            while outcome == Outcome.RUNNING:
                if ticks <= 0:
                    outcome = Outcome.FINISHED
                elif shared_load(&self.interruption):
                    outcome = Outcome.INTERRUPTED
                elif self.records is not None and self.records.is_full() and (
                    not self.clock.real_time
                ):
                    usleep(500)  # only simulated time can wait for the disk
                else:
                    outcome = self.tick(task)
                    ticks -= 1
            if outcome != Outcome.FINISHED or ticks > 0:
                self.after_back_off = Outcome.RUNNING
            if self.clock.real_time and outcome != Outcome.TORQUE_LOST:
                self.leave_nothing_pressing()
        return outcome

    cdef void leave_nothing_pressing(self) noexcept nogil:
        """The last goal may stand for hours after a stop."""
        cdef bint presses = self.monitor.find_relief()
        if presses:
            self.guard.let_up(self.monitor.relief_rad)
        if self.guard.jaw.let_up(self.monitor.latest.jaw_rad) or presses:
            self.send(monotonic_ns() + self.clock.period_ns)

    cdef Outcome tick(self, Task task) noexcept nogil:
        cdef Record record
        cdef Reading reading
        cdef int joint
        memset(&record, 0, sizeof(record))
        memset(&reading, 0, sizeof(reading))
        record.skipped_periods = self.clock.wait()
        record.due_ns, record.late_ns = self.clock.due_ns, self.clock.late_ns
        if record.skipped_periods:
            self.pause()

        cdef int64_t began_ns = monotonic_ns()
        cdef Reply reply = self.arm.read(&reading, began_ns + self.read_patience_ns)
        record.bus_ns = monotonic_ns() - began_ns
        memcpy(record.joints_rad, reading.joints_rad, sizeof(record.joints_rad))
        memcpy(record.goals_rad, &self.guard.goal_rad[0], self.guard.joint_count * sizeof(double))
        record.hottest_c = reading.hottest_c
        for joint in range(self.guard.joint_count):
            record.most_duty = max(record.most_duty, reading.duties[joint])
        if reply != Reply.GOOD:
            record.events |= Event.BAD_REPLY
        cdef Outcome outcome = self.monitor.check(reply, &reading, record.due_ns)

        if self.emergency_stop is not None and self.emergency_stop.is_latched():
            outcome = Outcome.EMERGENCY_STOP
            record.events |= Event.TASK_PAUSED
            if reply == Reply.GOOD:
                self.guard.let_up(record.joints_rad)
                self.guard.jaw.let_up(reading.jaw_rad)
                self.write(&record)
        else:
            if outcome == Outcome.RUNNING and reply == Reply.GOOD:
                outcome = self.sense(task, &record)
            if outcome == Outcome.RUNNING and reply == Reply.GOOD:
                outcome = self.move(task, &record)
            else:
                record.events |= Event.TASK_PAUSED
                self.pause()

        record.compute_ns = monotonic_ns() - began_ns - record.bus_ns
        if not task.is_transit:
            self.keep(&record)
        if self.snapshot is not None:
            self.snapshot.is_spoiled |= outcome == Outcome.DIVERGED
            self.snapshot.serve()
        return outcome

    cdef Outcome sense(self, Task task, Record* record) noexcept nogil:
        if self.sensor is None or task.is_transit:
            return Outcome.RUNNING
        cdef Outcome outcome = self.sensor.observe(record)
        if task.is_onlooker and (
            outcome == Outcome.SENSOR_FROZEN or record.events & Event.OUT_OF_VIEW
        ):
            return Outcome.RUNNING
        return outcome

    cdef Outcome move(self, Task task, Record* record) noexcept nogil:
        cdef double wanted_rad[MAX_JOINTS]
        if self.guard.jaw.is_driven:
            self.guard.jaw.advance(self.monitor.latest.jaw_rad, self.monitor.latest.jaw_duty)
        if self.after_back_off != Outcome.RUNNING and (
            record.due_ns >= self.monitor.backing_until_ns
        ):
            record.events |= Event.TASK_PAUSED
            return self.after_back_off
        if self.monitor.detect_stall(record.due_ns):
            record.events |= Event.STALL
            self.guard.let_up(record.joints_rad)
            self.unbroken, self.after_back_off = False, task.after_stall()
            if self.monitor.stalls_repeat():
                self.after_back_off = Outcome.STALLED
        if record.due_ns < self.monitor.backing_until_ns:
            return self.back_off(record)

        if not self.unbroken:
            record.events |= Event.AFTER_BREAK
        task.choose(record, record.goals_rad, self.unbroken, wanted_rad)
        record.events |= self.guard.advance(record.joints_rad, wanted_rad)
        self.unbroken = self.write(record)
        return task.learn(record)

    cdef Outcome back_off(self, Record* record) noexcept nogil:
        cdef bint is_last = record.due_ns + self.clock.period_ns >= self.monitor.backing_until_ns
        record.events |= Event.TASK_PAUSED
        if is_last:
            self.monitor.end_back_off()
            self.guard.let_up(self.monitor.relief_rad)
        else:
            self.guard.advance(record.joints_rad, self.monitor.relief_rad)
        self.write(record)
        return Outcome.RUNNING

    cdef void pause(self) noexcept nogil:
        """The arm gets no step for a period, so it stops and must speed up again from rest."""
        self.guard.hold()
        self.unbroken = False

    cdef bint write(self, Record* record) noexcept nogil:
        memcpy(record.goals_rad, &self.guard.goal_rad[0], self.guard.joint_count * sizeof(double))
        cdef int64_t began_ns = monotonic_ns()
        cdef bint sent = self.send(record.due_ns + self.clock.period_ns)
        record.bus_ns += monotonic_ns() - began_ns
        return sent

    cdef bint send(self, int64_t deadline_ns) noexcept nogil:
        cdef double commands_rad[MAX_JOINTS + 1]
        cdef int joint
        commands_rad[self.guard.joint_count] = self.guard.jaw.command_rad
        for joint in range(self.guard.joint_count):
            commands_rad[joint] = self.guard.command_rad(joint)
        return self.arm.write(commands_rad, deadline_ns)

    cdef void keep(self, Record* record) noexcept nogil:
        cdef Timing* timing = &self.timing
        timing.ticks += 1
        timing.refused_ticks += record.events & REFUSALS != 0
        timing.overruns += record.skipped_periods != 0
        timing.worst_late_ns = max(timing.worst_late_ns, record.late_ns)
        timing.worst_bus_ns = max(timing.worst_bus_ns, record.bus_ns)
        timing.worst_compute_ns = max(timing.worst_compute_ns, record.compute_ns)
        record.tick = self.ticks[0]
        self.ticks[0] += 1
        if self.records is not None:
            self.records.push(record)
