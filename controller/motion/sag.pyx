"""How far soft servos hang from their commands, and when one pulls harder than that explains.

A servo's torque grows with its distance from its command, so it holds a load only by sagging. The
model gives the load in each pose. The sag for each unit of load is estimated as the arm moves,
which also absorbs wrong masses, guessed ones and a load in the gripper.
"""

from libc.math cimport copysign, sqrt

from gibbsarm.controller.motion.geometry cimport cross, minus, plus, rotated, scaled, vec
from gibbsarm.controller.numerics cimport clamp

import numpy as np

from gibbsarm.controller.motion.shapes import masses

SPRING = np.dtype([
    (name, "f8")
    for name in (
        "compliance", "variance", "earlier_compliance", "torque_nm", "offset_rad", "trim_rad",
        "standing_s", "measured_rad", "speed_rad_s", "acceleration_rad_s2", "excess_rad",
        "brisk_pull_rad", "brisk_rad_s", "since_brisk_s",
    )
])
MOST_SAG_RAD = 0.25
MOST_LEEWAY_RAD = 0.2

cdef double GRAVITY_M_S2 = 9.81
cdef double most_sag_rad = MOST_SAG_RAD, most_leeway_rad = MOST_LEEWAY_RAD
# The first estimate is this unsure, and allows no more sag than this, as URDF masses are often
# placeholders. Servos of unknown stiffness start with none, give or take the last figure.
FIRST_DOUBT_SHARE, MOST_FIRST_SAG_RAD, UNKNOWN_SAG_RAD = 0.6, 0.15, 0.06
# Under this much torque, a standing joint's sag may raise the estimate by so many of its doubts.
cdef double TELLING_NM = 0.1, LOADED_DOUBTS = 3.0
# With nothing to learn from, the estimate would be as unsure again after this long.
cdef double FORGETTING_S = 300.0
# With no model, each joint's load is taken to be about this, of either sign and soon different.
cdef double SHAPELESS_NM = 0.6, SHAPELESS_FORGETTING_S = 4.0
# Friction hides the sag of a joint that is slower than this, and an obstacle would pass for sag.
cdef double MOVING_RAD_S = 0.1
cdef double SPEED_SMOOTHING_S = 0.05
# A reading's error: a constant, and seconds of doubt about the lag. It lasts about this long.
cdef double NOISE_RAD = 0.02, NOISE_S = 0.05, NOISE_MEMORY_S = 0.4
# A servo's lag is its profile's, and its motor's damping in N·m·s over its stiffness.
PROFILE_LAG_S, DAMPING, UNKNOWN_LAG_S = 0.02, 0.9, 0.05
# Friction in the gears adds up to this share of a load that is lifted, and of one that is lowered.
cdef double LIFTING_SHARE = 0.9, LOWERING_SHARE = 0.45
# A joint presses if it pulls this much harder than gravity, friction and its speed explain. Less
# than the angle could be play. Where stiffness is unknown, it is this share of the guard's lead.
PRESSING_NM, LEAST_PRESSING_RAD, PRESSING_SHARE_OF_LEAD = 0.55, 0.05, 0.8
cdef double least_pressing_rad = LEAST_PRESSING_RAD
# Speed explains at most this many lags of pull, and speeding up as much as this long of speed.
cdef double SLOWEST_LAGS = 2.0, INERTIA_S = 0.08
# A joint has struck something if most of a pull that has just kept it brisk now leaves it
# crawling. The shares are of that pull and that speed.
cdef double BRISK_RAD_S = 0.7, STEADY_RAD_S2 = 2.0, JUST_NOW_S = 0.5
cdef double MOST_SHARE = 0.85, EASED_SHARE = 0.5, CRAWLING_SHARE = 0.4
# A joint may coast briskly on too little pull to beat friction, and needs more still once eased.
cdef double LEAST_STRIKING_RAD = 0.07, RESTARTING_PULL_RAD = 0.14
# Until a stall is noticed, the obstacle passes for sag. The estimate goes back about this far.
cdef double EARLIER_S = 1.5
# Once a goal has stood for a moment, a joint that has stuck short of it is eased the rest.
cdef double TRIM_AFTER_S = 0.15, TRIM_RATE_HZ = 4.0, TRIM_FADE_S = 0.15, TRIMMED_RAD = 0.002
cdef double STUCK_RAD_S = 0.04, UNLOADED_TRIM_RAD = 0.035
# One that has passed its goal was held by something that has let go, and its trim must go at once.
cdef double PASSED_RAD = 0.005, PASSED_FADE_S = 0.06


cdef inline void note_briskness(Spring* spring, double last_rad, double seconds) noexcept nogil:
    """The speed is that since the last reading, when the excess was `last_rad`."""
    cdef double way = copysign(1.0, spring.speed_rad_s)
    spring.since_brisk_s += seconds
    if (
        way * spring.speed_rad_s >= BRISK_RAD_S
        and way * spring.acceleration_rad_s2 > -STEADY_RAD_S2
    ):
        spring.brisk_rad_s, spring.since_brisk_s = spring.speed_rad_s, 0.0
        spring.brisk_pull_rad = way * (last_rad + spring.excess_rad) / 2
    elif not keeps_pull(spring, EASED_SHARE):
        spring.brisk_pull_rad = max(spring.brisk_pull_rad, RESTARTING_PULL_RAD)


cdef inline bint keeps_pull(const Spring* spring, double share) noexcept nogil:
    cdef double pull_rad = copysign(1.0, spring.brisk_rad_s) * spring.excess_rad
    return pull_rad > max(share * spring.brisk_pull_rad, least_pressing_rad)


cdef class Sag:
    """`stiffnesses` are in N·m a radian, with 0 for unknown. None is an arm that does not sag."""

    def __init__(self, model, Chain chain not None, limits, double rate_hz, stiffnesses):
        self.chain, self.period_s, self.is_soft = chain, 1 / rate_hz, stiffnesses is not None
        self.state = {"springs": np.zeros(chain.joint_count, SPRING)}
        cdef Spring[::1] springs = self.state["springs"]
        self.springs = &springs[0]
        cdef int frame, joint
        for frame, link in enumerate(masses(model)):
            self.masses_kg[frame] = link.mass_kg
            self.centres_m[frame] = vec(link.centre_m[0], link.centre_m[1], link.centre_m[2])
        self.is_shapeless = model.is_boxed
        most_torque_nm = self._most_torque_nm(model) if self.is_soft else 0.0
        for joint, stiffness in enumerate(stiffnesses or [0] * chain.joint_count):
            self.pressing_rad[joint] = PRESSING_SHARE_OF_LEAD * limits.lead_rad
            self.lags_s[joint], doubt = UNKNOWN_LAG_S, 0.0
            if stiffness:
                pressing_rad = max(PRESSING_NM / stiffness, LEAST_PRESSING_RAD)
                self.pressing_rad[joint] = min(self.pressing_rad[joint], pressing_rad)
                self.lags_s[joint] = min(PROFILE_LAG_S + DAMPING / stiffness, 2 * UNKNOWN_LAG_S)
            if stiffness and most_torque_nm:
                springs[joint].compliance = min(1 / stiffness, MOST_FIRST_SAG_RAD / most_torque_nm)
                doubt = FIRST_DOUBT_SHARE * springs[joint].compliance
            if most_torque_nm:
                doubt = max(doubt, UNKNOWN_SAG_RAD / most_torque_nm * (0.25 if stiffness else 1))
            if self.is_shapeless and stiffness:
                springs[joint].compliance, doubt = 0.0, max(springs[joint].compliance, doubt)
            springs[joint].earlier_compliance = springs[joint].compliance
            springs[joint].variance = self.first_variances[joint] = doubt * doubt

    def _most_torque_nm(self, model):
        """On any joint, of a few poses in which one joint at a time is turned."""
        poses = np.vstack([share * np.eye(len(model.joints)) for share in (0, -1.5, 1.5)])
        return max([np.abs(self.torques_nm(pose)).max() for pose in poses])

    def torques_nm(self, angles_rad):
        """What each joint must exert to hold this pose. The loop must not be running."""
        cdef double angles[MAX_JOINTS]
        cdef Pose pose
        self.chain.copy_angles(angles_rad, angles)
        self.chain.place(angles, &pose)
        self.weigh(&pose)
        return self.state["springs"]["torque_nm"].copy()

    def sags_rad(self, angles_rad):
        self.torques_nm(angles_rad)
        return np.array([self.expected_rad(joint) for joint in range(self.chain.joint_count)])

    def credit_offsets(self):
        """An arm that is found hanging lower than expected is taken to carry a load."""
        cdef Spring* spring
        cdef int joint
        for joint in range(0 if self.is_shapeless else self.chain.joint_count):
            spring = &self.springs[joint]
            if abs(spring.torque_nm) > TELLING_NM:
                spring.earlier_compliance = spring.compliance = clamp(
                    spring.offset_rad / spring.torque_nm,
                    spring.compliance,
                    spring.compliance + LOADED_DOUBTS * sqrt(spring.variance),
                )

    cdef void weigh(self, const Pose* pose) noexcept nogil:
        cdef Vec moment = vec(0, 0, 0), centre_m, lever
        cdef double mass_kg = 0.0
        cdef int frame, joint = self.chain.joint_count - 1
        for frame in range(self.chain.link_count, 0, -1):
            centre_m = rotated(pose.rotations[frame], self.centres_m[frame])
            centre_m = plus(pose.points_m[frame], centre_m)
            moment = plus(moment, scaled(centre_m, self.masses_kg[frame]))
            mass_kg += self.masses_kg[frame]
            if self.chain.frames[frame - 1].turns:
                lever = minus(moment, scaled(pose.points_m[frame], mass_kg))
                self.springs[joint].torque_nm = GRAVITY_M_S2 * cross(pose.axes[joint], lever).z
                if self.is_shapeless:
                    self.springs[joint].torque_nm = SHAPELESS_NM
                joint -= 1

    cdef void feel(
        self, int joint, double command_rad, double measured_rad, double seconds
    ) noexcept nogil:
        """Take in a reading, `seconds` after the last. The estimate is a Kalman filter's."""
        cdef Spring* spring = &self.springs[joint]
        cdef double speed_rad_s = (measured_rad - spring.measured_rad) / seconds
        cdef double freshness = min(seconds / SPEED_SMOOTHING_S, 1.0)
        cdef double change_rad_s = freshness * (speed_rad_s - spring.speed_rad_s)
        spring.speed_rad_s += change_rad_s
        spring.acceleration_rad_s2 *= 1.0 - freshness
        spring.acceleration_rad_s2 += freshness * change_rad_s / seconds
        spring.measured_rad = measured_rad
        cdef double last_excess_rad = spring.excess_rad
        spring.excess_rad = command_rad - measured_rad - self.expected_rad(joint)
        note_briskness(spring, last_excess_rad, seconds)
        spring.earlier_compliance += (spring.compliance - spring.earlier_compliance) * min(
            seconds / EARLIER_S, 1.0
        )
        spring.variance += (self.first_variances[joint] - spring.variance) * min(
            seconds / (SHAPELESS_FORGETTING_S if self.is_shapeless else FORGETTING_S), 1.0
        )
        if abs(spring.speed_rad_s) < MOVING_RAD_S:
            return
        cdef double surprise_rad = spring.excess_rad - self.lags_s[joint] * spring.speed_rad_s
        cdef double most_rad = self.pressing_rad[joint] + self.leeway_rad(joint, surprise_rad)
        cdef double noise_rad = NOISE_RAD + NOISE_S * abs(spring.speed_rad_s)
        cdef double spread = spring.variance * spring.torque_nm
        cdef double gain = spread / (
            spread * spring.torque_nm + noise_rad * noise_rad * NOISE_MEMORY_S / self.period_s
        )
        spring.compliance += gain * clamp(surprise_rad, -most_rad, most_rad)
        if not self.is_shapeless:
            spring.compliance = max(spring.compliance, 0.0)
        spring.variance -= gain * spread

    cdef void unlearn_obstacle(self, int joint) noexcept nogil:
        self.springs[joint].compliance = self.springs[joint].earlier_compliance

    cdef void trim(self, int joint, double error_rad, bint goal_stands) noexcept nogil:
        cdef Spring* spring = &self.springs[joint]
        cdef double most_rad = UNLOADED_TRIM_RAD + self.leeway_rad(joint, error_rad)
        spring.standing_s = spring.standing_s + self.period_s if goal_stands else 0.0
        if not goal_stands:
            spring.trim_rad *= 1.0 - min(self.period_s / TRIM_FADE_S, 1.0)
        elif (
            copysign(1.0, spring.trim_rad) * error_rad < -PASSED_RAD
            and copysign(1.0, spring.trim_rad) * spring.speed_rad_s > STUCK_RAD_S
        ):
            spring.trim_rad *= 1.0 - min(self.period_s / PASSED_FADE_S, 1.0)
        elif (
            self.is_soft
            and spring.standing_s > TRIM_AFTER_S
            and abs(spring.speed_rad_s) < STUCK_RAD_S
            and abs(error_rad) > TRIMMED_RAD
        ):
            spring.trim_rad += min(TRIM_RATE_HZ * self.period_s, 0.5) * error_rad
            spring.trim_rad = clamp(spring.trim_rad, -most_rad, most_rad)

    cdef double expected_rad(self, int joint) noexcept nogil:
        """How far the command must be from the joint to hold it against gravity."""
        cdef const Spring* spring = &self.springs[joint]
        return clamp(spring.compliance * spring.torque_nm, -most_sag_rad, most_sag_rad)

    cdef double leeway_rad(self, int joint, double way) noexcept nogil:
        """How much farther than that, this way, it may need to be, for friction and for doubt."""
        cdef const Spring* spring = &self.springs[joint]
        cdef double share = LIFTING_SHARE if way * spring.torque_nm > 0.0 else LOWERING_SHARE
        cdef double doubt_rad = 2.0 * sqrt(spring.variance) * abs(spring.torque_nm)
        return min(share * abs(self.expected_rad(joint)) + doubt_rad, most_leeway_rad)

    cdef bint is_pressing(self, int joint, double excess_rad) noexcept nogil:
        cdef const Spring* spring = &self.springs[joint]
        cdef double way = 1.0 if excess_rad > 0.0 else -1.0
        cdef double giving_rad_s = max(way * spring.speed_rad_s, 0.0)
        giving_rad_s += INERTIA_S * max(way * spring.acceleration_rad_s2, 0.0)
        return abs(excess_rad) > (
            self.pressing_rad[joint]
            + self.leeway_rad(joint, way)
            + SLOWEST_LAGS * self.lags_s[joint] * giving_rad_s
        )

    cdef bint has_struck(self, int joint) noexcept nogil:
        """This needs no sag, so it tells sooner than `is_pressing` while that is in doubt."""
        cdef const Spring* spring = &self.springs[joint]
        cdef double unexplained_rad = spring.excess_rad - self.lags_s[joint] * spring.speed_rad_s
        return (
            spring.since_brisk_s < JUST_NOW_S
            and abs(unexplained_rad) > LEAST_STRIKING_RAD
            and abs(spring.speed_rad_s) < CRAWLING_SHARE * abs(spring.brisk_rad_s)
            and keeps_pull(spring, MOST_SHARE)
        )
