"""What practising and using the reach policy share: finding the tip, and taking its steps."""

from libc.math cimport NAN, isnan
from libc.string cimport memcpy

from gibbsarm.controller.loop.records cimport Event
from gibbsarm.controller.motion.geometry cimport length, minus
from gibbsarm.controller.motion.guard cimport Guard
from gibbsarm.controller.numerics cimport clamp
from gibbsarm.controller.steering.learned cimport AXES

import numpy as np

# A tip that is out of view is taken toward where it was first seen, at this share of full speed.
cdef double RETREAT_SPEED = 0.25


cdef class Reaching(Task):
    """A `sensor_tolerance` says that a sensor finds the tip."""

    def __init__(
        self,
        controller,
        Guard guard not None,
        settings,
        rate_hz,
        targets,
        arm_length,
        sensor_tolerance=None,
    ):
        self.steering = LearnedSteering(controller, guard, settings, rate_hz, arm_length)
        self.joint_count, self.dimensions = guard.joint_count, targets.shape[1]
        if not len(targets) or self.joint_count + self.dimensions != len(controller.state_low):
            raise ValueError("the controller was not made for these targets")
        self.chain = guard.chain if sensor_tolerance is None else None
        self.is_soft, self.tolerance = guard.sag.is_soft, sensor_tolerance or settings.tolerance_m
        self.targets = np.pad(targets, [(0, 0), (0, AXES - self.dimensions)])
        self.in_view_rad = np.full(self.joint_count, np.nan)

    @property
    def goals(self):
        return self.targets.base[:, :self.dimensions]

    def start_afresh(self):
        self.in_view_rad[:] = NAN

    cdef bint find_tip(
        self, Record* record, const double* goals_rad, double* wanted_rad
    ) noexcept nogil:
        """Set the record's tip. With none to be had, hold, or back into the sensor's view."""
        cdef double most_rad = RETREAT_SPEED * self.steering.tick_step_rad
        cdef bint was_in_view = not isnan(self.in_view_rad[0])
        cdef int joint
        if self.chain is not None:
            (<Vec*>record.tip)[0] = self.chain.tip_at(record.joints_rad)
            memcpy(record.sample_joints_rad, record.joints_rad, sizeof(record.joints_rad))
            return True
        if not record.events & Event.NO_SAMPLE:
            memcpy(record.tip, record.sample, self.dimensions * sizeof(double))
            if not was_in_view:
                memcpy(&self.in_view_rad[0], record.sample_joints_rad, self.joint_count * 8)
            return True
        Task.choose(self, record, goals_rad, False, wanted_rad)
        if record.events & Event.OUT_OF_VIEW and was_in_view:
            for joint in range(self.joint_count):
                wanted_rad[joint] += clamp(
                    self.in_view_rad[joint] - goals_rad[joint], -most_rad, most_rad
                )
        return False

    cdef void measure(self, Record* record, int target) noexcept nogil:
        memcpy(record.target, &self.targets[target, 0], sizeof(record.target))
        record.error = length(minus(as_vec(record.target), as_vec(record.tip)))

    cdef Record foresee(self, const Record* record, const double* goals_rad) noexcept nogil:
        """Soft joints come to their goals some ticks late, so steer by where they are going."""
        cdef Record foreseen = record[0]
        if self.is_soft and not record.events & Event.AFTER_BREAK:  # whose goals go unrecorded
            memcpy(foreseen.joints_rad, goals_rad, sizeof(record.joints_rad))
            if self.chain is not None:
                self.find_tip(&foreseen, goals_rad, NULL)
                foreseen.error = length(minus(as_vec(record.target), as_vec(foreseen.tip)))
        return foreseen

    cdef void decide(self, const Record* record, bint greedy) noexcept nogil:
        self.steering.decide(
            record.joints_rad, minus(as_vec(record.target), as_vec(record.tip)), greedy
        )

    cdef double step_share(self, const Record* record) noexcept nogil:
        cdef double unseen_rad = 0.0
        cdef int joint
        for joint in range(self.joint_count):
            unseen_rad = max(
                unseen_rad, abs(record.joints_rad[joint] - record.sample_joints_rad[joint])
            )
        return self.steering.step_share(record.error, unseen_rad)

    cdef void follow_decision(
        self, Record* record, const Record* foreseen, const double* goals_rad, double* wanted_rad
    ) noexcept nogil:
        """Step from the last goal rather than the measured angle, which play can swallow."""
        cdef double step_rad = self.steering.tick_step_rad * self.step_share(foreseen)
        cdef int joint
        for joint in range(self.joint_count):
            record.action[joint] = self.steering.learner.last_action[joint]
            wanted_rad[joint] = goals_rad[joint] + record.action[joint] * step_rad
