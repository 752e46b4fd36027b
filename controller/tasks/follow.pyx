"""Following a moving pose, with feedback against play and friction."""

cimport cython
from libc.math cimport INFINITY

from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.geometry cimport length, minus
from gibbsarm.controller.motion.guard cimport Guard, stoppable_step_rad
from gibbsarm.controller.motion.sag cimport Spring
from gibbsarm.controller.numerics cimport clamp, exp

import numpy as np

from gibbsarm.controller.motion.trajectories import top_speed_rad_s

# A joint is expected this long behind its goal, or this much longer than a soft servo's lag.
cdef double RIGID_LAG_S = 0.04, EXTRA_LAG_S = 0.02
# A goal is corrected for how far its joint is from there. Integrals make up for play, for sag and
# for friction, which changes sides with the way that the joint goes. At slow tick rates each takes
# a share of the error at most. With a proportional gain above 1, stiff servos would shake.
cdef double PLAY_HZ = 6.0, SAG_HZ = 3.0, FRICTION_HZ = 3.0, MOST_SHARE = 0.5, GAIN = 0.7
cdef double MOST_PLAY_RAD = 0.02, MOST_SAG_RAD = 0.07, ENCODER_RAD = 0.0009
# A joint that friction holds is worked loose sooner.
cdef double STUCK_RAD_S = 0.03, STUCK_HZ = 10.0
# Friction is a share of the sag and so much more. It is all there once a joint is this far behind.
cdef double USUAL_FRICTION = 0.2, MOST_FRICTION = 0.4, UNLOADED_RAD = 0.025, UNDER_WAY_RAD = 0.004
# Near an obstacle the guard may allow a pose but not its correction, which then shrinks.
cdef double TIMID_SHARE = 0.5, EMBOLDENING_S = 0.5
# On a soft arm that has come to rest, the guard takes over within about this long.
cdef double HANDOVER_S = 0.1
# The target waits while the guard keeps a joint's goal this far back, but not for ever.
cdef double HELD_RAD = 0.02, PATIENCE_S = 1.5
# How soon a trajectory's clock comes to a stop, and gets going again.
cdef double BRAKING_S = 0.1, STARTING_S = 0.4
# It has arrived once the tip has stayed this near for so long, or has long come no nearer.
cdef double ARRIVED_M = 0.001, ARRIVED_RAD = 0.004, STEADY_S = 0.1, SETTLING_S = 1.0
cdef double STREAM_LAG_S = 0.12


cdef class Target:
    """Where the joints should be now."""

    def __init__(self, pose_rad, double rate_hz):
        self.pose_rad, self.period_s = np.array(pose_rad, float), 1 / rate_hz
        self.joint_count = len(pose_rad)

    cdef void advance(self, bint is_held) noexcept nogil:
        pass

    cdef void restart(self) noexcept nogil:
        """The arm has stopped dead."""


@cython.final
cdef class Trajectory(Target):
    """A pose for each tick. Its clock slows down while the arm is held back."""

    cdef const double[:, ::1] poses_rad
    cdef double place, pace

    def __init__(self, poses_rad, double rate_hz):
        super().__init__(poses_rad[0], rate_hz)
        self.poses_rad = np.vstack([poses_rad, poses_rad[len(poses_rad) - 1]])
        self.pace, self.will_end = 1.0, True

    cdef void restart(self) noexcept nogil:
        self.pace = 0.0 if self.place else 1.0

    cdef void advance(self, bint is_held) noexcept nogil:
        cdef int joint, last = self.poses_rad.shape[0] - 2
        self.pace = clamp(self.pace + self.period_s / (-BRAKING_S if is_held else STARTING_S), 0, 1)
        self.place = min(self.place + self.pace, last)
        self.is_still = self.place == last
        cdef int row = <int>self.place
        for joint in range(self.joint_count):
            self.pose_rad[joint] = self.poses_rad[row, joint] + (self.place - row) * (
                self.poses_rad[row + 1, joint] - self.poses_rad[row, joint]
            )


@cython.final
cdef class Stream(Target):
    """Heads for `aim_rad`, which another thread may change at any time."""

    cdef readonly object aim_rad
    cdef double[::1] aim, steps_rad
    cdef double top_step_rad, change_rad, share

    def __init__(self, Guard guard not None, pose_rad, double rate_hz):
        super().__init__(pose_rad, rate_hz)
        self.aim = self.aim_rad = np.array(pose_rad, float)
        self.steps_rad = np.zeros(self.joint_count)
        self.top_step_rad = top_speed_rad_s(guard.model, guard.limits) / rate_hz
        self.change_rad = guard.max_step_change_rad / 3
        self.share = 1 - exp(-self.period_s / STREAM_LAG_S)

    cdef void restart(self) noexcept nogil:
        self.steps_rad[:] = 0.0

    cdef void advance(self, bint is_held) noexcept nogil:
        """All joints speed up and slow down together, so that they keep to a straight line."""
        cdef double changes_rad[MAX_JOINTS]
        cdef double far_rad = 1e-12, most_rad = self.change_rad
        cdef int joint
        for joint in range(self.joint_count):
            far_rad = max(far_rad, abs(self.aim[joint] - self.pose_rad[joint]))
        cdef double step_rad = min(
            self.share * far_rad, self.top_step_rad, stoppable_step_rad(far_rad, self.change_rad)
        )
        for joint in range(self.joint_count):
            changes_rad[joint] = (self.aim[joint] - self.pose_rad[joint]) * step_rad / far_rad
            changes_rad[joint] = changes_rad[joint] * (not is_held) - self.steps_rad[joint]
            most_rad = max(most_rad, abs(changes_rad[joint]))
        for joint in range(self.joint_count):
            self.steps_rad[joint] += changes_rad[joint] * self.change_rad / most_rad
            self.pose_rad[joint] += self.steps_rad[joint]
        self.is_still = far_rad < ENCODER_RAD


@cython.final
cdef class Follow(Task):
    """It ends on arrival, after a stall, or if the guard holds the arm back for good.

    `frictions` carries what it learns of each joint from move to move. It starts as zeros.
    """

    def __init__(self, Guard guard not None, Target target not None, frictions):
        if not target.joint_count == guard.joint_count == len(frictions):
            raise ValueError("the target was not made for this arm")
        self.is_transit, self.guard, self.target, self.frictions = True, guard, target, frictions
        for joint in range(guard.joint_count):
            lag_s = guard.sag.lags_s[joint] + EXTRA_LAG_S if guard.sag.is_soft else RIGID_LAG_S
            self.feedbacks[joint].catch_up = 1 - exp(-target.period_s / lag_s)

    cdef void begin_again(self) noexcept nogil:
        """The target has been put where the arm is."""
        self.seconds = self.held_s = 0.0
        self.was_blocked = self.has_stalled = False

    def start_afresh(self):
        """The target no longer starts where the arm is."""
        self.was_blocked = True

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        cdef double held_rad = 0.0
        cdef int joint
        Task.choose(self, record, goals_rad, unbroken, wanted_rad)
        if self.was_blocked:
            return
        if self.seconds == 0.0:
            self.take_over(goals_rad)
        if not unbroken:
            self.target.restart()
        self.seconds += self.target.period_s
        for joint in range(self.guard.joint_count):
            held_rad = max(held_rad, self.shortfall_rad(joint, goals_rad[joint]))
            self.integrate(joint, record.joints_rad[joint], goals_rad[joint])
        self.held_s = self.held_s + self.target.period_s if held_rad > HELD_RAD else 0.0
        self.watch_arrival(record.joints_rad)
        self.target.advance(held_rad > HELD_RAD)
        for joint in range(self.guard.joint_count):
            wanted_rad[joint] = self.corrected_rad(joint, record.joints_rad[joint])
            self.feedbacks[joint].asked_rad = wanted_rad[joint]

    cdef void take_over(self, const double* goals_rad) noexcept nogil:
        cdef Feedback* feedback
        cdef int joint
        for joint in range(self.guard.joint_count):
            feedback = &self.feedbacks[joint]
            feedback.asked_rad, feedback.boldness = goals_rad[joint], 1.0
            feedback.expected_rad = self.target.pose_rad[joint]
            feedback.offset_rad = feedback.asked_rad - feedback.expected_rad

    cdef double shortfall_rad(self, int joint, double goal_rad) noexcept nogil:
        """How far the guard has kept a goal from the target, and from that as corrected."""
        cdef double pose_rad = self.target.pose_rad[joint]
        cdef double asked_rad = self.feedbacks[joint].asked_rad
        return abs(goal_rad - clamp(goal_rad, min(pose_rad, asked_rad), max(pose_rad, asked_rad)))

    cdef void integrate(self, int joint, double measured_rad, double goal_rad) noexcept nogil:
        cdef Feedback* feedback = &self.feedbacks[joint]
        cdef double period_s = self.target.period_s, behind_rad
        behind_rad = self.target.pose_rad[joint] - feedback.expected_rad
        feedback.expected_rad += feedback.catch_up * behind_rad
        cdef double error_rad = feedback.expected_rad - measured_rad
        cdef bint is_soft = self.guard.sag.is_soft
        if is_soft and self.target.is_still:
            feedback.offset_rad *= 1.0 - min(period_s / HANDOVER_S, 1.0)
            return
        cdef Spring* spring = &self.guard.sag.springs[joint]
        if (feedback.asked_rad - goal_rad) * error_rad > 1e-12:
            feedback.boldness *= TIMID_SHARE
            return
        feedback.boldness = min(feedback.boldness + period_s / EMBOLDENING_S, 1.0)
        if feedback.boldness == 1.0:
            spring.standing_s = 0.0  # or the guard would trim the same error
        if abs(error_rad) < ENCODER_RAD:
            return
        cdef double most_rad = MOST_SAG_RAD if is_soft else MOST_PLAY_RAD, rate_hz = PLAY_HZ
        if is_soft:
            rate_hz = STUCK_HZ if abs(spring.speed_rad_s) < STUCK_RAD_S else SAG_HZ
        cdef double share = min(rate_hz * period_s, MOST_SHARE)
        most_rad = max(most_rad, abs(feedback.offset_rad))
        feedback.offset_rad = clamp(feedback.offset_rad + share * error_rad, -most_rad, most_rad)
        share = min(FRICTION_HZ * period_s, MOST_SHARE / 2) * feedback.way / self.load_rad(joint)
        self.frictions[joint] = clamp(
            self.frictions[joint] + share * error_rad, -USUAL_FRICTION, MOST_FRICTION
        )

    cdef double load_rad(self, int joint) noexcept nogil:
        """Friction is in proportion to this."""
        return abs(self.guard.sag.expected_rad(joint)) + UNLOADED_RAD

    cdef double corrected_rad(self, int joint, double measured_rad) noexcept nogil:
        cdef Feedback* feedback = &self.feedbacks[joint]
        cdef double pose_rad = self.target.pose_rad[joint]
        if not self.guard.sag.is_soft:
            return pose_rad + feedback.offset_rad
        if self.target.is_still:
            return pose_rad + feedback.boldness * feedback.offset_rad
        feedback.way = clamp((pose_rad - feedback.expected_rad) / UNDER_WAY_RAD, -1, 1)
        return pose_rad + feedback.boldness * (
            feedback.offset_rad
            + feedback.way * (USUAL_FRICTION + self.frictions[joint]) * self.load_rad(joint)
            + GAIN * (feedback.expected_rad - measured_rad)
        )

    cdef void watch_arrival(self, const double* measured_rad) noexcept nogil:
        if not self.target.is_still:
            self.near_s, self.settling_s, self.least_miss = 0.0, 0.0, INFINITY
            return
        cdef const double* pose_rad = &self.target.pose_rad[0]
        cdef double miss = length(
            minus(self.guard.chain.tip_at(pose_rad), self.guard.chain.tip_at(measured_rad))
        ) / ARRIVED_M
        cdef int joint
        for joint in range(self.guard.joint_count):
            miss = max(miss, abs(pose_rad[joint] - measured_rad[joint]) / ARRIVED_RAD)
        self.near_s = self.near_s + self.target.period_s if miss <= 1.0 else 0.0
        self.settling_s += self.target.period_s
        if miss < 0.9 * self.least_miss:
            self.settling_s, self.least_miss = 0.0, max(miss, 1.0)

    cdef Outcome learn(self, Record* record) noexcept nogil:
        cdef bint has_arrived = self.near_s >= STEADY_S or self.settling_s >= SETTLING_S
        self.was_blocked |= self.held_s >= PATIENCE_S
        self.is_over = self.was_blocked or (has_arrived and self.target.will_end)
        return Outcome.FINISHED if self.is_over else Outcome.RUNNING

    cdef Outcome after_stall(self) noexcept nogil:
        self.has_stalled = True
        return Outcome.FINISHED
