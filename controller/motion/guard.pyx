"""The guard turns any request into the next safe goal. No goal reaches an arm around it."""

from libc.math cimport isfinite

from gibbsarm.controller.motion.clearance cimport Sweep
from gibbsarm.controller.numerics cimport clamp

import numpy as np

# The share of full speed allowed outside the limits, and on the way back to rest.
cdef double SLOW_SPEED = 0.25


cdef class Guard:
    """Each tick, each joint either steps within every limit or stops dead."""

    def __init__(self, model, limits, double rate_hz):
        self.chain = Chain(model)
        self.clearance = Clearance(self.chain, limits)
        self.joint_count = self.chain.joint_count
        rated_rad_s = min([joint.speed_rad_s for joint in model.joints])
        self.max_step_rad = min(limits.speed_rad_s, rated_rad_s) / rate_hz
        self.slow_step_rad = self.max_step_rad * SLOW_SPEED
        self.max_step_change_rad = limits.acceleration_rad_s2 / (rate_hz * rate_hz)
        self.max_lead_rad = limits.lead_rad
        self.model = model
        self.allow_retrace(None)
        self.state = {name: np.zeros(self.joint_count) for name in ("goal_rad", "step_rad")}
        self.goal_rad = self.state["goal_rad"]
        self.step_rad = self.state["step_rad"]

    cdef void restart(self, const double* measured_rad) noexcept nogil:
        """Forget the old goal: the arm is at rest where it was measured."""
        cdef int joint
        for joint in range(self.joint_count):
            self.goal_rad[joint] = measured_rad[joint]
        self.hold()

    cdef void hold(self) noexcept nogil:
        """Always safe: the last goal was cleared for every way of finishing it."""
        cdef int joint
        for joint in range(self.joint_count):
            self.step_rad[joint] = 0.0

    cdef void let_up(self, const double* relief_rad, double most_step_rad) noexcept nogil:
        """Draw goals back toward where their joints were measured.

        Nothing may veto this: it asks for no motion, and stays within the sweep last cleared.
        """
        cdef int joint
        for joint in range(self.joint_count):
            self.goal_rad[joint] += clamp(
                relief_rad[joint] - self.goal_rad[joint], -most_step_rad, most_step_rad
            )
        self.hold()

    cdef int advance(self, const double* measured_rad, const double* wanted_rad) noexcept nogil:
        """Move goal_rad toward wanted_rad, and return what restrained it."""
        cdef int joint, restraints = 0
        for joint in range(self.joint_count):
            if not isfinite(measured_rad[joint]):
                self.hold()
                return 0
            self.step_rad[joint] = self.allowed_step_rad(
                joint, measured_rad[joint], wanted_rad[joint], &restraints
            )
        if not self.retracing:
            restraints |= self.stop_closing_joints(measured_rad)
        for joint in range(self.joint_count):
            self.goal_rad[joint] += self.step_rad[joint]
        return restraints

    cdef double allowed_step_rad(
        self, int joint, double measured_rad, double wanted_rad, int* restraints
    ) noexcept nogil:
        if not isfinite(wanted_rad):
            return 0.0
        cdef double goal = self.goal_rad[joint], change = self.max_step_change_rad
        cdef double fastest = self.max_step_rad
        cdef bint inside = self.lower_rad[joint] - 1e-9 <= goal <= self.upper_rad[joint] + 1e-9
        if self.retracing or not inside:
            fastest = self.slow_step_rad
        cdef double least = self.step_rad[joint] - change, most = self.step_rad[joint] + change

        cdef double asked = wanted_rad - goal
        cdef double step = clamp(clamp(asked, least, most), -fastest, fastest)
        if abs(step - asked) > 1e-12:
            restraints[0] |= RATE
        asked = step
        step = clamp(
            asked,
            -stoppable_step_rad(goal - self.lower_rad[joint], change),
            stoppable_step_rad(self.upper_rad[joint] - goal, change),
        )
        if step != asked:
            restraints[0] |= JOINT_LIMIT
        asked = step
        step = clamp(
            asked,
            min(measured_rad - self.max_lead_rad - goal, 0.0),
            max(measured_rad + self.max_lead_rad - goal, 0.0),
        )
        if step != asked:
            restraints[0] |= LEAD
        return step if least - 1e-12 <= step <= most + 1e-12 else 0.0

    cdef int stop_closing_joints(self, const double* measured_rad) noexcept nogil:
        """Stop the joints that head for an obstacle. The others go on, sliding along it."""
        cdef Sweep sweep
        cdef int joint, closing, obstacles = 0
        cdef double lag_rad
        self.chain.place(&self.goal_rad[0], &sweep.pose)
        # Each pass stops at least one more joint, or is the last.
        for _ in range(self.joint_count):
            for joint in range(self.joint_count):
                lag_rad = measured_rad[joint] - self.goal_rad[joint]
                sweep.step_rad[joint] = self.step_rad[joint]
                sweep.below_rad[joint] = min(lag_rad, self.step_rad[joint], 0.0)
                sweep.above_rad[joint] = max(lag_rad, self.step_rad[joint], 0.0)
            closing = self.clearance.closing_joints(&sweep, &obstacles)
            if not closing:
                break
            for joint in range(self.joint_count):
                if closing >> joint & 1:
                    self.step_rad[joint] = 0.0
        return obstacles

    def allow_retrace(self, path_rad):
        """Let the arm go slowly down a path that it has been cleared to come up; None ends that.

        A resting arm lies against its stops, the table or itself, so the limits widen to hold
        the path and clearance is waived.
        """
        self.retracing = path_rad is not None
        poses_rad = [self.model.lower_rad, self.model.upper_rad]
        if self.retracing:
            poses_rad += list(path_rad)
        self.chain.copy_angles(np.min(poses_rad, axis=0), self.lower_rad)
        self.chain.copy_angles(np.max(poses_rad, axis=0), self.upper_rad)

    def start_at(self, measured_rad):
        cdef double measured[MAX_JOINTS]
        self.chain.copy_angles(measured_rad, measured)
        self.restart(measured)

    def next_goal(self, measured_rad, wanted_rad):
        """One tick's work, for callers outside the loop: the new goal and the restraints."""
        cdef double measured[MAX_JOINTS]
        cdef double wanted[MAX_JOINTS]
        self.chain.copy_angles(measured_rad, measured)
        self.chain.copy_angles(wanted_rad, wanted)
        restraints = self.advance(measured, wanted)
        return self.state["goal_rad"].copy(), restraints
