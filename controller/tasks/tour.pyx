"""A tour: the frozen policy visits points in turn, with a fixed time for each."""

cimport cython
from libc.string cimport memcpy

from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.tasks.reaching cimport Reaching

import numpy as np

# The arm rests within this share of the tolerance, and asks less as its time runs out.
cdef double FIRST_REST_SHARE = 0.3
cdef double LAST_REST_SHARE = 0.9


@cython.final
cdef class Tour(Reaching):
    cdef readonly int ticks_per_target, visited
    cdef int ticks_on_target
    cdef bint resting
    cdef double[::1] errors
    cdef double[:, ::1] poses

    def __init__(self, controller, model, guard, settings, rate_hz, targets_m):
        super().__init__(controller, model, guard, settings, rate_hz, targets_m)
        self.ticks_per_target = max(round(settings.goal_seconds * self.slowness * rate_hz), 1)
        self.errors = np.zeros(len(targets_m))
        self.poses = np.zeros((len(targets_m), self.joint_count))

    @property
    def errors_m(self):
        """How far the tip ended from each point visited."""
        return np.array(self.errors)[:self.visited]

    @property
    def poses_rad(self):
        return np.array(self.poses)[:self.visited]

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        if self.ticks_on_target == self.ticks_per_target:
            self.finish_visit(record)
        if self.visited < self.targets_m.shape[0]:
            self.measure(record, self.visited)
            self.resting = record.error_m < self.rest_distance_m()
            if self.ticks_on_target % self.ticks_per_decision == 0:
                self.decide(record, True)
            self.ticks_on_target += 1
        if self.resting or self.visited == self.targets_m.shape[0]:
            Task.choose(self, record, goals_rad, unbroken, wanted_rad)
        else:
            self.follow_decision(record, goals_rad, wanted_rad)

    cdef void finish_visit(self, Record* record) noexcept nogil:
        self.measure(record, self.visited)
        self.errors[self.visited] = record.error_m
        memcpy(&self.poses[self.visited, 0], record.joints_rad, self.poses.strides[0])
        self.visited += 1
        self.ticks_on_target = 0
        self.resting = False

    cdef Outcome after_stall(self) noexcept nogil:
        self.ticks_on_target = self.ticks_per_target
        return Outcome.RUNNING

    def start_afresh(self):
        self.ticks_on_target = 0

    cdef double rest_distance_m(self) noexcept nogil:
        if self.resting:
            return self.tolerance_m  # only a real disturbance sets the arm moving again
        cdef double lateness = min(1.5 * self.ticks_on_target / self.ticks_per_target, 1)
        return self.tolerance_m * (
            FIRST_REST_SHARE + (LAST_REST_SHARE - FIRST_REST_SHARE) * lateness * lateness
        )

    cdef Outcome learn(self, Record* record) noexcept nogil:
        return Outcome.FINISHED if self.visited == self.targets_m.shape[0] else Outcome.RUNNING
