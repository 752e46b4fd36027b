"""A user's task whose actions are steps of the tip and the jaw.

Its own process does the geometry. Each answer gives a pose, and how each action would change it.
"""

cimport cython
from libc.string cimport memcpy

from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.guard cimport Guard
from gibbsarm.controller.numerics cimport clamp
from gibbsarm.controller.tasks.follow cimport Follow, Target
from gibbsarm.controller.tasks.own_task cimport OwnTask

import numpy as np


@cython.final
cdef class Glide(Target):
    """Goes evenly to `aim_rad` in so many ticks, unless the arm is held back."""

    cdef double aim_rad[MAX_JOINTS]
    cdef int ticks_left

    cdef void advance(self, bint is_held) noexcept nogil:
        cdef double step_rad
        cdef int joint
        self.is_still = True
        for joint in range(self.joint_count if self.ticks_left and not is_held else 0):
            step_rad = (self.aim_rad[joint] - self.pose_rad[joint]) / self.ticks_left
            self.pose_rad[joint] += step_rad
            self.is_still &= abs(step_rad) < 1e-6
        self.ticks_left -= self.ticks_left > 0


@cython.final
cdef class Gliding(Task):
    """Follows pose after pose. After a stall, or when the guard bars the way, it gives that up."""

    cdef Glide glide
    cdef Follow follow
    cdef public bint gave_up
    cdef bint is_adrift  # the glide's pose is not where the arm is

    def __init__(self, Guard guard not None, double rate_hz):
        self.glide, self.is_adrift = Glide(guard.state["goal_rad"], rate_hz), True
        self.follow = Follow(guard, self.glide, np.zeros(guard.joint_count))

    @property
    def pose_rad(self):
        return np.array(self.glide.pose_rad)

    def head_for(self, const double[::1] pose_rad, int ticks):
        if pose_rad.shape[0] != self.glide.joint_count:
            raise ValueError("the pose is not of this arm")
        self.aim(&pose_rad[0], ticks)

    def start_afresh(self):
        self.is_adrift = self.gave_up = True

    cdef void aim(self, const double* pose_rad, int ticks) noexcept nogil:
        memcpy(self.glide.aim_rad, pose_rad, self.glide.joint_count * sizeof(double))
        self.glide.ticks_left = ticks

    cdef void find_arm(self, const double* goals_rad) noexcept nogil:
        if self.is_adrift:
            memcpy(&self.glide.pose_rad[0], goals_rad, self.glide.joint_count * sizeof(double))
            self.is_adrift, self.glide.ticks_left = False, 0
            self.follow.begin_again()

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        self.find_arm(goals_rad)
        self.follow.choose(record, goals_rad, unbroken, wanted_rad)

    cdef Outcome learn(self, Record* record) noexcept nogil:
        if self.follow.learn(record) != Outcome.RUNNING:
            self.after_stall()
        return Outcome.RUNNING

    cdef Outcome after_stall(self) noexcept nogil:
        self.is_adrift = self.gave_up = True
        return Outcome.RUNNING


@cython.final
cdef class TipTask(OwnTask):
    """An answer ends with the goal to record; then with rows of the joints' angles and the jaw's
    opening: one to head for, and one for what each action adds.

    The jaw stays within `openings`, which the guard must have allowed for.
    """

    cdef readonly tuple openings
    cdef Gliding gliding
    cdef Guard guard
    cdef double least_opening, most_opening, opening, jaw_span_rad
    cdef double goal_m[3]

    def __init__(
        self, controller, Guard guard not None, clock, fds, is_frozen, int ticks_per_decision,
        openings, double step_cost, double jaw_span_rad,
    ):
        rest = 3 + (1 + len(controller.action_low)) * (guard.joint_count + 1)
        super().__init__(controller, guard, clock, fds, is_frozen, rest)
        self.guard, self.gliding = guard, Gliding(guard, self.clock.rate_hz)
        self.ticks_per_decision, self.jaw_span_rad = ticks_per_decision, jaw_span_rad
        self.least_opening, self.most_opening = self.openings = tuple(openings)
        self.opening, self.step_cost = self.least_opening, step_cost

    def start_afresh(self):
        self.gliding.start_afresh()
        self.opening, self.may_be_blamed = self.least_opening, False

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        if self.gliding.gave_up:
            self.gliding.gave_up, self.has_stalled, unbroken = False, True, False
        self.gliding.find_arm(goals_rad)
        OwnTask.choose(self, record, goals_rad, unbroken, wanted_rad)
        self.gliding.choose(record, goals_rad, unbroken, wanted_rad)
        memcpy(record.target, self.goal_m, sizeof(self.goal_m))

    cdef void look_back(self, const Record* record) noexcept nogil:
        """Lessons use the step that was asked for, as a soft arm shows it only ticks later."""
        memcpy(&self.step_made[0], &self.action[0], self.action.shape[0] * sizeof(float))
        memcpy(
            self.question.aim_rad,
            &self.gliding.glide.pose_rad[0],
            self.guard.joint_count * sizeof(double),
        )
        self.question.opening = self.opening

    cdef void set_off(self, const double* rest) noexcept nogil:
        cdef double aim[MAX_JOINTS + 1]
        cdef int place, row, width = self.guard.joint_count + 1
        memcpy(self.goal_m, rest, sizeof(self.goal_m))
        memcpy(aim, rest + 3, width * sizeof(double))
        for row in range(self.action.shape[0]):
            self.action[row] *= self.is_in_episode
            for place in range(width):
                aim[place] += self.action[row] * rest[3 + (row + 1) * width + place]
        self.gliding.aim(aim, self.ticks_per_decision)
        self.opening = clamp(aim[width - 1], self.least_opening, self.most_opening)
        if self.guard.jaw.is_driven:
            self.guard.jaw.steer(self.opening * self.jaw_span_rad)

    cdef void step(self, Record* record, double* wanted_rad) noexcept nogil:
        cdef int row
        for row in range(min(self.action.shape[0], self.guard.joint_count)):
            record.action[row] = self.action[row]

    cdef Outcome learn(self, Record* record) noexcept nogil:
        self.gliding.learn(record)
        return OwnTask.learn(self, record)

    cdef Outcome after_stall(self) noexcept nogil:
        return self.gliding.after_stall()
