"""The truth of a simulation: servos turning joints. The in-process arm and the emulator both
drive one, and sensors only look at it.
"""

cimport cython
from libc.math cimport NAN, pi

from gibbsarm.controller.motion.geometry cimport Vec
from gibbsarm.controller.motion.guard cimport stoppable_step_rad
from gibbsarm.controller.numerics cimport clamp, exp, log

import numpy as np

from gibbsarm.controller import checks
from gibbsarm.sim.damage import Damage

SERVO_KINDS = ("ideal", "realistic")
SERVO = np.dtype([
    (name, "f8")
    for name in (
        "goal_rad", "top_speed_rad_s", "top_acceleration_rad_s2", "top_duty", "duty_per_rad",
        "volts", "low_stop_rad", "high_stop_rad",
    )
])

# A realistic servo closes 70% of the gap to its goal in 50 ms.
GAP_LEFT, GAP_SECONDS = 0.3, 0.05
PLAY_RAD = pi / 360.0
ENCODER_STEP_RAD = 2.0 * pi / 4096.0


cdef class World:
    """`start_rad` has the model's joints, then any other servos'. A jaw is shut unless given.

    Each row of `servos` starts powered, holding its joint, with no caps and no stops.
    """

    def __init__(self, model, start_rad, double rate_hz, damage=Damage()):
        if len(start_rad) < len(model.joints):
            raise ValueError("every joint needs an angle to start at")
        if model.jaw and len(start_rad) == len(model.joints):
            start_rad = [*start_rad, model.jaw.lower_rad]
        self.shape = TrueShape(model, damage, start_rad)
        self.servo_count, self.period_s = len(start_rad), 1 / rate_hz
        self.encoder_step_rad, self.gain_ratio = ENCODER_STEP_RAD, 1.0
        self.drives = self.servos = np.zeros(self.servo_count, SERVO)
        self.servos[:] = 0, np.inf, np.inf, 1, 0, 0, -np.inf, np.inf
        self.servos["goal_rad"] = self.setpoints_rad = np.array(start_rad, float)
        self.setpoint_steps_rad = np.zeros(self.servo_count)
        self.duties = np.zeros(self.servo_count)

    cdef void step(self) noexcept nogil:
        self.shape.age(&self.links_rad[0])
        self.move_joints()

    cdef void move_joints(self) noexcept nogil:
        """Through one period."""

    cdef void drive(self, int joint, double seconds) noexcept nogil:
        """Move the setpoint along its trapezoid, and set the duty that chases it."""
        cdef const Servo* servo = &self.drives[joint]
        cdef double* setpoint_rad = &self.setpoints_rad[joint]
        cdef double* step_rad = &self.setpoint_steps_rad[joint]
        if servo.top_duty == 0.0:
            setpoint_rad[0], step_rad[0], self.duties[joint] = self.links_rad[joint], 0.0, 0.0
            return
        cdef double left_rad = servo.goal_rad - setpoint_rad[0]
        cdef double change_rad = servo.top_acceleration_rad_s2 * seconds * seconds
        cdef double most_rad = min(
            stoppable_step_rad(abs(left_rad), change_rad), servo.top_speed_rad_s * seconds
        )
        step_rad[0] = clamp(
            clamp(left_rad, -most_rad, most_rad), step_rad[0] - change_rad, step_rad[0] + change_rad
        )
        setpoint_rad[0] = servo.goal_rad - (left_rad - step_rad[0])  # so it arrives exactly
        self.duties[joint] = clamp(
            (setpoint_rad[0] - self.links_rad[joint]) * servo.duty_per_rad * self.gain_ratio,
            -servo.top_duty,
            servo.top_duty,
        )

    cdef void place_things(self, double* places, int count) noexcept nogil:
        """The x, y and turn of so many loose things, or NaN for those that it lacks."""
        cdef int number
        for number in range(3 * count):
            places[number] = NAN

    def advance(self, int periods=1):
        for _ in range(periods):
            self.step()

    def put(self, int joint, double angle_rad):
        """As a hand would."""
        self.links_rad[joint] = self.setpoints_rad[joint] = angle_rad
        self.speeds_rad_s[joint] = self.setpoint_steps_rad[joint] = 0.0

    @property
    def angles_rad(self):
        return np.array(self.links_rad[:self.shape.whole.joint_count])

    def motions(self):
        """For each servo: its angle, its speed, its duty, and whether its setpoint is under way."""
        moving = [step_rad != 0.0 for step_rad in self.setpoint_steps_rad]
        return list(zip(self.links_rad, self.speeds_rad_s, self.duties, moving))

    @property
    def tip_m(self):
        cdef Vec tip = self.shape.tip_at(&self.links_rad[0])
        return np.array([tip.x, tip.y, tip.z])

    @property
    def cubes_m(self):
        """The centre of each loose cube."""
        return np.zeros((0, 3))

    @property
    def forces_n(self):
        """How hard the arm now presses on each kind of thing that it can touch."""
        return {}

    @property
    def peak_forces_n(self):
        """The most that it has, while any servo had torque."""
        return {}


@cython.final
cdef class KinematicWorld(World):
    """With no gravity and no contacts. The encoder is on the link's side of the play."""

    cdef double gap_left, play_rad
    cdef double[::1] motors_rad

    def __init__(self, model, start_rad, double rate_hz, servo, damage=Damage()):
        super().__init__(model, start_rad, rate_hz, damage)
        if checks.choice("servo", servo, SERVO_KINDS) == "realistic":
            self.gap_left, self.play_rad = exp(log(GAP_LEFT) / (GAP_SECONDS * rate_hz)), PLAY_RAD
        else:
            self.encoder_step_rad = 0.0
        self.motors_rad, self.links_rad = rows = np.array([self.setpoints_rad] * 2)
        self.state = dict(zip(("motors_rad", "links_rad"), rows[:, :len(model.joints)]))
        self.speeds_rad_s = np.zeros(self.servo_count)

    cdef void move_joints(self) noexcept nogil:
        cdef const Servo* servo
        cdef double motor_rad, link_rad
        cdef int joint
        for joint in range(self.servo_count):
            self.drive(joint, self.period_s)
            servo = &self.drives[joint]
            motor_rad = self.motors_rad[joint] - self.setpoints_rad[joint]
            motor_rad = self.setpoints_rad[joint] + motor_rad * self.gap_left
            motor_rad = self.motors_rad[joint] = clamp(
                motor_rad, servo.low_stop_rad - self.play_rad, servo.high_stop_rad + self.play_rad
            )
            link_rad = clamp(
                self.links_rad[joint], motor_rad - self.play_rad, motor_rad + self.play_rad
            )
            self.speeds_rad_s[joint] = (link_rad - self.links_rad[joint]) / self.period_s
            self.links_rad[joint] = link_rad

    def put(self, int joint, double angle_rad):
        World.put(self, joint, angle_rad)
        self.motors_rad[joint] = angle_rad
