"""A kinematic arm: joints follow their goals as ideal or realistic servos would."""

cimport cython
from libc.math cimport floor, pi
from libc.stdint cimport int64_t

from gibbsarm.controller.loop.arm cimport Arm, Reading, Reply
from gibbsarm.controller.numerics cimport clamp, exp, log

import numpy as np

from gibbsarm.controller import checks

SERVO_KINDS = ("ideal", "realistic")

# A realistic servo closes 70% of the gap to its goal in 50 ms.
GAP_LEFT, GAP_SECONDS = 0.3, 0.05
LAG_SECONDS = -GAP_SECONDS / log(GAP_LEFT)
PLAY_RAD = pi / 360.0
ENCODER_STEP_RAD = 2.0 * pi / 4096.0


@cython.final
cdef class SimulatedArm(Arm):
    """Each write moves time on by one tick. The encoder is on the link's side of the play."""

    def __init__(self, start_rad, servo, double rate_hz):
        self.joint_count = len(start_rad)
        if checks.choice("servo", servo, SERVO_KINDS) == "realistic":
            self.gap_left = exp(log(GAP_LEFT) / (GAP_SECONDS * rate_hz))
            self.play_rad, self.encoder_step_rad = PLAY_RAD, ENCODER_STEP_RAD
        self.state = {name: np.array(start_rad, float) for name in ("motors_rad", "links_rad")}
        self.motors_rad, self.links_rad = self.state["motors_rad"], self.state["links_rad"]

    cdef double encoded_rad(self, double angle_rad) noexcept nogil:
        if self.encoder_step_rad == 0.0:
            return angle_rad
        return floor(angle_rad / self.encoder_step_rad + 0.5) * self.encoder_step_rad

    cdef Reply read(self, Reading* reading, int64_t deadline_ns) noexcept nogil:
        cdef int joint
        for joint in range(self.joint_count):
            reading.joints_rad[joint] = self.encoded_rad(self.links_rad[joint])
        return Reply.GOOD

    cdef bint write(self, const double* goals_rad, int64_t deadline_ns) noexcept nogil:
        cdef double goal_rad, motor_rad
        cdef int joint
        for joint in range(self.joint_count):
            goal_rad = self.encoded_rad(goals_rad[joint])
            motor_rad = goal_rad + (self.motors_rad[joint] - goal_rad) * self.gap_left
            self.motors_rad[joint] = motor_rad
            self.links_rad[joint] = clamp(
                self.links_rad[joint], motor_rad - self.play_rad, motor_rad + self.play_rad
            )
        return True

    def joints_rad(self):
        """What the encoders read."""
        return np.array([self.encoded_rad(angle_rad) for angle_rad in self.links_rad])

    def move(self, goals_rad):
        """One tick toward these goals, for callers outside the loop."""
        cdef const double[::1] goals = np.array(goals_rad, float).reshape(self.joint_count)
        self.write(&goals[0], 0)
