"""Bounds the gripper's speed and force. Angles are from where it is shut.

A servo's torque grows with its distance from its command, so keeping that short caps the force on
any bus, and the cap still holds if the host dies.
"""

from gibbsarm.controller.numerics cimport clamp

SQUEEZE_NM = 0.35
# For a servo of unknown stiffness.
USUAL_SQUEEZE_RAD, USUAL_LAG_S = 0.03, 0.04
# Until the jaw stands, it has at least this lead, or play would swallow it.
cdef double starting_rad = 0.025
TOP_SPEED_RAD_S = 1.0
DAMPING_NM_S = 0.7
# Should a standing jaw use more of its drive than this, its servo is stiffer than was thought.
cdef double MOST_DUTY = 0.2, EASING = 0.85
cdef double STILL_RAD = 0.004, STANDING_S = 0.15
cdef double LONGEST_RAD = 0.15  # of a change in the command


cdef class Jaw:
    def __init__(self, limits, double rate_hz, double stiffness_nm_rad):
        self.period_s = 1 / rate_hz
        self.top_step_rad = min(TOP_SPEED_RAD_S, limits.speed_rad_s) / rate_hz
        self.full_squeeze_rad, self.lag_s = USUAL_SQUEEZE_RAD, USUAL_LAG_S
        if stiffness_nm_rad:
            self.full_squeeze_rad = SQUEEZE_NM / stiffness_nm_rad
            self.lag_s = DAMPING_NM_S / stiffness_nm_rad

    def head_for(self, double wanted_rad, double measured_rad):
        """The loop must not be running."""
        self.command_rad = self.command_rad if self.is_driven else measured_rad
        self.wanted_rad, self.last_rad, self.still_s = wanted_rad, measured_rad, 0.0
        self.is_driven, self.squeeze_rad = True, max(self.full_squeeze_rad, starting_rad)

    cdef void steer(self, double wanted_rad) noexcept nogil:
        """A driven jaw that is told to open gets back the lead that it gave up in squeezing."""
        if wanted_rad > self.wanted_rad:
            self.still_s, self.squeeze_rad = 0.0, max(self.full_squeeze_rad, starting_rad)
        self.wanted_rad = wanted_rad

    def let_go(self):
        self.is_driven = False

    def stop(self):
        """It keeps its grip, and goes no farther."""
        self.wanted_rad = self.command_rad

    cdef void advance(self, double measured_rad, double duty) noexcept nogil:
        cdef double moved_rad = measured_rad - self.last_rad
        cdef double speed_rad_s = moved_rad / (self.still_s + self.period_s)
        self.still_s += self.period_s
        if abs(moved_rad) > STILL_RAD:
            self.last_rad, self.still_s = measured_rad, 0.0
        if self.still_s > STANDING_S:
            self.squeeze_rad = min(self.squeeze_rad, self.full_squeeze_rad)
            self.squeeze_rad *= EASING if duty > MOST_DUTY else 1.0
        # A moving jaw needs a longer lead, which is taken back as soon as it meets something.
        cdef double lead_rad = (self.lag_s + self.period_s / 2) * speed_rad_s * (not self.still_s)
        cdef double command_rad = clamp(
            clamp(
                self.wanted_rad,
                self.command_rad - self.top_step_rad,
                self.command_rad + self.top_step_rad,
            ),
            measured_rad - self.squeeze_rad + min(lead_rad, 0),
            measured_rad + self.squeeze_rad + max(lead_rad, 0),
        )
        # One reading could be a bad frame with a lucky checksum.
        self.command_rad = clamp(
            command_rad, self.command_rad - LONGEST_RAD, self.command_rad + LONGEST_RAD
        )

    cdef bint let_up(self, double measured_rad) noexcept nogil:
        """Take back the lead of a moving jaw, as no tick may follow. True if it had any."""
        cdef double lead_rad = self.command_rad - measured_rad
        cdef double most_rad = min(self.squeeze_rad, self.full_squeeze_rad)
        if not self.is_driven or abs(lead_rad) <= most_rad + 1e-9:
            return False
        lead_rad -= clamp(lead_rad, -most_rad, most_rad)
        self.command_rad -= clamp(lead_rad, -LONGEST_RAD, LONGEST_RAD)
        return True
