"""Steering by the learned policy: joint angles and the tip's offset give a step for each joint.

It is scale-free. The state holds the direction to the target but not the distance, and steps
shrink as the tip closes in, so what is learned far away also serves for the last millimetre.
"""

cimport cython
from libc.string cimport memcpy

from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.geometry cimport length
from gibbsarm.controller.motion.guard cimport Guard
from gibbsarm.controller.numerics cimport clamp

import numpy as np

from gibbsarm.controller.steering.pace import Pace

NEAR_STEPS = 1.95
# Progress is measured in this share of near, which makes a good step worth about 1.
cdef double REWARD_UNIT = 0.375
# The smallest share of a full step. Less would take too long to cross the servos' play.
cdef double LEAST_STEP_SCALE = 0.04
# Centring is at full strength beyond this many times near, and fades to nothing at the target.
cdef double CENTRING_FADE = 3.0
# Avoidance starts at this gap, and finds the way out by turning each joint this far.
cdef double WARY_GAP_M = 0.03
cdef double TRIAL_TURN_RAD = 0.01
# A late sensor has not yet shown the latest motion. Steps shrink by this share of it, or the tip
# would overshoot and circle the target. Soft joints have several ticks more of it to come.
ALLOWANCE_FOR_DELAY, SOFT_ALLOWANCE_FOR_DELAY = 0.85, 0.55


@cython.final
cdef class LearnedSteering:
    """It needs no loop and no bus. The guard only gives it its pace and the arm's shape."""

    def __init__(self, controller, Guard guard not None, settings, rate_hz, arm_length):
        self.learner, self.joint_count = controller.learner, guard.joint_count
        axes = self.learner.state_dimensions - self.joint_count
        if not 1 <= axes <= AXES or self.learner.action_dimensions != self.joint_count:
            raise ValueError("the controller was not made to steer this arm")
        self.ticks_per_decision, self.tick_step_rad, self.slowness = Pace.under(guard, rate_hz)
        self.decision_step_rad = self.tick_step_rad * self.ticks_per_decision
        self.set_length(arm_length)
        self.centring, self.avoidance = settings.centring, settings.avoidance
        low, high = np.array([controller.state_low, controller.state_high])[:, :self.joint_count]
        self.stance = self.stance_rad = np.array([low + high, high - low]) / 2
        self.allowance = SOFT_ALLOWANCE_FOR_DELAY if guard.sag.is_soft else ALLOWANCE_FOR_DELAY
        # Not the guard's own, so that a replay needs no calibration.
        self.clearance = Clearance(guard.model.as_drawn(), guard.limits) if self.avoidance else None

    cdef void set_length(self, double arm_length) noexcept nogil:
        self.near = max(NEAR_STEPS * self.decision_step_rad * arm_length, 1e-12)

    cpdef double step_scale(self, double distance) noexcept nogil:
        """The share of a full step that an action of 1 asks for, this far from the target."""
        return min(distance / self.near + LEAST_STEP_SCALE, 1.0)

    cpdef double reward(self, double before, double after, double scale) noexcept nogil:
        """Of a step of this scale that took the tip from one distance to the other."""
        return (before - after) / (scale * REWARD_UNIT * self.near)

    cdef void fill_state(self, const double* joints_rad, Vec offset, double* state) noexcept nogil:
        cdef double distance = length(offset) + 1e-9
        memcpy(state, joints_rad, self.joint_count * sizeof(double))
        state[self.joint_count] = offset.x / distance
        state[self.joint_count + 1] = offset.y / distance
        state[self.joint_count + 2] = offset.z / distance

    def state(self, joints_rad, offset):
        cdef const double[::1] joints = np.array(joints_rad, float).reshape(self.joint_count)
        cdef double[::1] state = np.zeros(self.joint_count + AXES)
        self.fill_state(&joints[0], Vec(offset[0], offset[1], offset[2]), &state[0])
        return state.base

    cdef bint locate(self, const double* joints_rad, Vec offset, float* place) noexcept nogil:
        """The state's place. True if it was outside the range."""
        cdef double state[MAX_JOINTS + AXES]
        self.fill_state(joints_rad, offset, state)
        return self.learner.locate(state, place)

    cdef void decide(self, const double* joints_rad, Vec offset, bint greedy) noexcept nogil:
        """Choose an action, leaning toward the stance, which is mid-range unless it is set.

        Without the lean, spare joints drift into their limits and trap the arm there.
        """
        cdef float place[MAX_JOINTS + AXES]
        cdef float lean[MAX_JOINTS]
        cdef double strength = self.centring * min(length(offset) / self.near / CENTRING_FADE, 1)
        cdef int joint
        for joint in range(self.joint_count):
            lean[joint] = (
                strength * (self.stance[0, joint] - joints_rad[joint]) / self.stance[1, joint]
            )
        if self.avoidance:
            self.lean_from_obstacles(joints_rad, length(offset), lean)
        self.learner.progress.clipped_states += self.locate(joints_rad, offset, place)
        self.learner.choose(place, greedy, lean)

    cdef void lean_from_obstacles(
        self, const double* joints_rad, double distance, float* lean
    ) noexcept nogil:
        """A model that is wrong makes the guard stop the arm where the sensor sees no reason."""
        cdef double turned_rad[MAX_JOINTS]
        cdef double gains_m[MAX_JOINTS]
        cdef double largest_m = 1e-9, gap_m
        gap_m = self.clearance.least_gap_m(joints_rad, WARY_GAP_M)
        cdef int joint
        if gap_m >= WARY_GAP_M:
            return
        for joint in range(self.joint_count):
            memcpy(turned_rad, joints_rad, self.joint_count * sizeof(double))
            turned_rad[joint] += TRIAL_TURN_RAD
            gains_m[joint] = self.clearance.least_gap_m(turned_rad, 2 * WARY_GAP_M) - gap_m
            largest_m = max(largest_m, abs(gains_m[joint]))
        cdef double strength = min(1 - gap_m / WARY_GAP_M, 1) * min(distance / self.near, 1)
        for joint in range(self.joint_count):
            lean[joint] += self.avoidance * strength * gains_m[joint] / largest_m

    cdef double step_share(self, double distance, double unseen_rad) noexcept nogil:
        """Less than `step_scale`, if joints have turned this far since the tip was seen."""
        cdef double share = distance / self.near + LEAST_STEP_SCALE
        return clamp(share - self.allowance * unseen_rad / self.decision_step_rad, 0, 1)
