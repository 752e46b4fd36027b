"""What practising and using the reach policy share.

The task is scale-free. The state holds the direction to the target but not the distance, and
steps shrink as the tip closes in, so what is learned far away also serves for the last millimetre.
"""

from libc.math cimport sqrt

from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.geometry cimport length, minus
from gibbsarm.controller.motion.guard cimport Guard

# Faster loops repeat each decision, so that a policy means the same at any rate.
DECISIONS_PER_SECOND = 20.0
# The step of one decision under the default limits, and the most it may be next to those on
# acceleration and lead. The ratios sit just above the defaults', so as not to bind there.
USUAL_STEP_RAD = 0.075
STEP_PER_CHANGE = 1.51
STEP_PER_LEAD = 0.63
# Steps start to shrink about this many full steps from the target.
NEAR_STEPS = 1.95

# The smallest share of a full step. Less would take too long to cross the servos' play.
cdef double LEAST_STEP_SCALE = 0.04
# Centring is at full strength beyond this many times near_m, and fades to nothing at the target.
cdef double CENTRING_FADE = 3.0


cdef class Reaching(Task):
    def __init__(self, controller, model, Guard guard not None, settings, rate_hz, targets_m):
        self.learner = controller.learner
        self.chain, self.joint_count = guard.chain, guard.joint_count
        dimensions = self.learner.state_dimensions, self.learner.action_dimensions
        if dimensions != (self.joint_count + DIRECTIONS, self.joint_count):
            raise ValueError("the controller was not made for this arm")
        if targets_m.shape[1:] != (DIRECTIONS,) or not len(targets_m):
            raise ValueError("targets_m must hold at least one point")
        # The policy knows nothing of inertia or lead, so under tight limits it takes things slowly.
        change_rad = guard.max_step_change_rad
        step_rad = min(guard.max_step_rad, sqrt(STEP_PER_CHANGE * USUAL_STEP_RAD * change_rad))
        lag_ticks = rate_hz / DECISIONS_PER_SECOND
        ticks = max(lag_ticks, step_rad / (STEP_PER_CHANGE * change_rad))
        self.ticks_per_decision = max(round(ticks), 1)
        step_rad = min(step_rad, STEP_PER_LEAD * guard.max_lead_rad / max(lag_ticks, 1))
        self.tick_step_rad = step_rad
        self.decision_step_rad = step_rad * self.ticks_per_decision
        self.slowness = max(USUAL_STEP_RAD * DECISIONS_PER_SECOND / (step_rad * rate_hz), 1.0)
        self.near_m = NEAR_STEPS * self.decision_step_rad * model.length_m
        self.centring, self.tolerance_m = settings.centring, settings.tolerance_m
        self.targets_m = targets_m

    @property
    def goals_m(self):
        return self.targets_m.base

    cdef double step_scale(self, double distance_m) noexcept nogil:
        return min(distance_m / self.near_m + LEAST_STEP_SCALE, 1.0)

    cdef bint locate(self, const double* joints_rad, Vec offset_m, uint8_t* bins) noexcept nogil:
        """The state's bins, given the offset from tip to target. True if it was clipped."""
        cdef double state[MAX_JOINTS + DIRECTIONS]
        cdef double distance_m = length(offset_m) + 1e-9
        cdef int joint
        for joint in range(self.joint_count):
            state[joint] = joints_rad[joint]
        state[self.joint_count] = offset_m.x / distance_m
        state[self.joint_count + 1] = offset_m.y / distance_m
        state[self.joint_count + 2] = offset_m.z / distance_m
        return self.learner.locate(state, bins)

    cdef void measure(self, Record* record, int target) noexcept nogil:
        cdef Vec tip = self.chain.tip_at(record.joints_rad)
        cdef int axis
        record.tip_m[0], record.tip_m[1], record.tip_m[2] = tip.x, tip.y, tip.z
        for axis in range(DIRECTIONS):
            record.target_m[axis] = self.targets_m[target, axis]
        record.error_m = length(minus(as_vec(record.target_m), tip))

    cdef void decide(self, const Record* record, bint greedy) noexcept nogil:
        """Choose an action, leaning toward the middle of each joint's range.

        Without the lean, spare joints drift into their limits and trap the arm there.
        """
        cdef uint8_t bins[MAX_JOINTS + DIRECTIONS]
        cdef float lean[MAX_JOINTS]
        cdef double strength = self.centring * min(record.error_m / self.near_m / CENTRING_FADE, 1)
        cdef double low, high
        cdef int joint
        for joint in range(self.joint_count):
            low, high = self.learner.state_low[joint], self.learner.state_high[joint]
            lean[joint] = strength * (low + high - 2.0 * record.joints_rad[joint]) / (high - low)
        self.learner.progress.clipped_states += self.locate(
            record.joints_rad, minus(as_vec(record.target_m), as_vec(record.tip_m)), bins
        )
        self.learner.choose(bins, greedy, lean)

    cdef void follow_decision(
        self, Record* record, const double* goals_rad, double* wanted_rad
    ) noexcept nogil:
        """Step from the last goal rather than the measured angle, which play can swallow."""
        cdef double step_rad = self.tick_step_rad * self.step_scale(record.error_m)
        cdef int joint
        for joint in range(self.joint_count):
            record.action[joint] = self.learner.last_action[joint]
            wanted_rad[joint] = goals_rad[joint] + record.action[joint] * step_rad
