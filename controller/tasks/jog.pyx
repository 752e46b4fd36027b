"""Jogging: one joint at a time, by key. The loop reads the keys itself, with no GIL."""

cimport cython
from libc.math cimport pi
from posix.unistd cimport read

from gibbsarm.controller.loop.poll cimport POLLIN, poll, pollfd
from gibbsarm.controller.loop.records cimport Record
from gibbsarm.controller.loop.task cimport Outcome, Task
from gibbsarm.controller.motion.guard cimport Guard, stoppable_step_rad
from gibbsarm.controller.numerics cimport clamp

import os

import numpy as np

cdef double NUDGE_RAD = pi / 90.0
# A held key repeats faster than the joint moves. Little may be owed when it is let go.
cdef double MOST_OWED_RAD = 2.0 * NUDGE_RAD
cdef int MOST_KEYS_A_TICK = 64
MOST_CORNERS = 4096


@cython.final
cdef class Jog(Task):
    """1 to 9 or n choose a joint, + and - turn it, q ends, and other keys are an emergency stop.

    Keys from a pipe are taken one at a time, each once the move before it is over.
    """

    cdef Guard guard
    cdef int key_fd, corner_count
    cdef bint is_typed
    cdef readonly bint has_joint  # false after a number that names no joint
    cdef readonly int joint
    cdef readonly int restraints  # what the guard did to the last step asked for
    cdef double owed_rad
    cdef double[:, ::1] corners_rad
    cdef Outcome outcome

    def __init__(self, Guard guard not None, int key_fd):
        self.is_transit = self.has_joint = True
        self.guard, self.key_fd, self.is_typed = guard, key_fd, os.isatty(key_fd)
        self.corners_rad = np.zeros((MOST_CORNERS, guard.joint_count))

    @property
    def trail_rad(self):
        """The pose at each change of joint: the way back, in reverse."""
        return list(np.array(self.corners_rad[:self.corner_count]))

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        if self.is_typed:
            for _ in range(MOST_KEYS_A_TICK):
                if not self.take_key():
                    break
        elif self.owed_rad == 0.0:
            self.take_key()
        Task.choose(self, record, goals_rad, unbroken, wanted_rad)
        cdef double most_rad = min(
            self.guard.slow_step_rad,
            stoppable_step_rad(abs(self.owed_rad), self.guard.max_step_change_rad),
        )
        wanted_rad[self.joint] += clamp(self.owed_rad, -most_rad, most_rad)

    cdef bint take_key(self) noexcept nogil:
        cdef pollfd keys = pollfd(self.key_fd, POLLIN, 0)
        cdef char key
        if self.outcome != Outcome.RUNNING or poll(&keys, 1, 0) != 1:
            return False
        if read(self.key_fd, &key, 1) != 1:
            key = b"q"
        if key in b"+=-":
            self.owed_rad += self.has_joint * (-NUDGE_RAD if key == b"-" else NUDGE_RAD)
            self.owed_rad = clamp(self.owed_rad, -MOST_OWED_RAD, MOST_OWED_RAD)
        elif key in b"n123456789":
            self.select((self.joint + 1) % self.guard.joint_count if key == b"n" else key - 49)
        elif key not in b"\r\n":
            self.outcome = Outcome.FINISHED if key == b"q" else Outcome.EMERGENCY_STOP
            self.owed_rad = 0.0
        return True

    cdef void select(self, int joint) noexcept nogil:
        self.has_joint = joint < self.guard.joint_count
        if joint == self.joint or not self.has_joint:
            return
        self.joint, self.owed_rad, self.restraints = joint, 0.0, 0
        self.guard.hold()
        for joint in range(self.guard.joint_count):
            self.corners_rad[self.corner_count, joint] = self.guard.goal_rad[joint]
        self.corner_count += 1
        if self.corner_count == self.corners_rad.shape[0]:
            self.outcome = Outcome.FINISHED

    cdef Outcome learn(self, Record* record) noexcept nogil:
        cdef double step_rad = self.guard.step_rad[self.joint]
        if self.owed_rad != 0.0:
            self.restraints = record.events
        self.owed_rad -= step_rad
        # What the guard refuses is not owed.
        if step_rad == 0.0 or abs(self.owed_rad) < 1e-9:
            self.owed_rad = 0.0
        return self.outcome

    cdef Outcome after_stall(self) noexcept nogil:
        self.owed_rad = 0.0
        return Outcome.RUNNING
