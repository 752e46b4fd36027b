"""What every outside sensor shares: judging samples, and matching each with the joints' angles."""

from libc.string cimport memcpy

from gibbsarm.controller.loop.clock cimport monotonic_ns
from gibbsarm.controller.loop.records cimport Event
from gibbsarm.controller.numerics cimport clamp

import numpy as np

from gibbsarm.controller.loop.channel import PATIENCE_SECONDS

PROGRESS = np.dtype([("now_ns", "i8"), ("readings", "i8"), ("heard_ns", "i8"), ("seen_ns", "i8")])

cdef int64_t NEVER_NS = -(1LL << 62)
# A sensor has frozen if its value stays exactly the same while a joint turns this far; or within
# its tolerance while one joint, or the others between them, turn these.
cdef double UNSEEN_AT_ALL_RAD = 0.35, UNSEEN_BY_ONE_RAD = 1.0, UNSEEN_BY_OTHERS_RAD = 1.0
# Joints beyond these mostly turn the tip, rather than move it.
cdef int PLACING_JOINTS = 4


cdef class Sensor:
    """Counts `late` and `malformed` samples, and as `missing` the ticks with none to use."""

    def __init__(self, settings, int joint_count, Clock clock not None):
        self.dimensions, self.joint_count = settings.dimensions, joint_count
        self.width = settings.width
        self.follows_tip, self.tolerance = settings.measures == "tip", settings.tolerance
        self.real_time, self.period_ns = clock.real_time, clock.period_ns
        self.max_age_ns = round(settings.max_age_s * 1e9)
        self.patience_ns = PATIENCE_SECONDS * 10**9
        state = self.state = {"progress": np.zeros(1, PROGRESS)}
        self.times_ns = state["times_ns"] = np.zeros(HISTORY, np.int64)
        self.poses_rad = state["poses_rad"] = np.zeros((HISTORY, joint_count))
        self.value = state["value"] = np.zeros(max(self.width, 3))
        cdef Progress[::1] progress = state["progress"]
        self.progress = &progress[0]
        self.progress.heard_ns = self.progress.seen_ns = NEVER_NS

    cdef void start(self) noexcept nogil:
        if self.real_time:
            self.progress.now_ns, self.progress.readings = monotonic_ns(), 0
        self.well_ns = self.progress.now_ns
        self.is_still &= not self.real_time  # the arm may have risen since

    cdef Outcome observe(self, Record* record) noexcept nogil:
        """Put the newest usable sample in the record, with the pose in which it was taken."""
        cdef Progress* progress = self.progress
        cdef int place, row = progress.readings % HISTORY
        if self.real_time:
            progress.now_ns = record.due_ns + record.late_ns
        else:
            progress.now_ns += self.period_ns
        self.times_ns[row] = progress.now_ns
        for place in range(self.joint_count):
            self.poses_rad[row, place] = record.joints_rad[place]
        progress.readings += 1

        cdef bint is_alive = self.gather(record.joints_rad)
        cdef bint was_just_seen = progress.now_ns - progress.seen_ns <= self.max_age_ns
        if is_alive and was_just_seen and progress.seen_ns == progress.heard_ns:
            self.well_ns = progress.now_ns
            record.sample_age_ns = progress.now_ns - progress.seen_ns
            for place in range(self.width):
                record.sample[place] = self.value[place]
            self.recall_pose(progress.seen_ns, record.sample_joints_rad)
            return Outcome.SENSOR_FROZEN if self.is_frozen(record) else Outcome.RUNNING
        self.missing += progress.readings > 1  # none can have been asked for before the first
        record.events |= Event.NO_SAMPLE
        if not was_just_seen and progress.now_ns - progress.heard_ns <= self.max_age_ns:
            record.events |= Event.OUT_OF_VIEW
        if is_alive and progress.now_ns - self.well_ns < self.patience_ns:
            return Outcome.RUNNING
        return Outcome.SENSOR_LOST

    cdef bint is_frozen(self, const Record* record) noexcept nogil:
        """The tip must move with the joints. Noise is no movement, so it must pass the tolerance.

        Joints may make up for each other for a while, and a camera misses moves toward it.
        """
        cdef double shift = 0.0, turn_rad, turns_rad = 0.0, widest_rad = 0.0
        cdef int place
        for place in range(self.dimensions):
            shift += (record.sample[place] - self.still_value[place]) ** 2
        if not self.is_still or shift > self.tolerance * self.tolerance:
            self.is_still = self.is_identical = True
            memcpy(self.still_value, record.sample, sizeof(self.still_value))
            memcpy(self.still_since_rad, record.sample_joints_rad, sizeof(self.still_since_rad))
            return False
        self.is_identical &= shift == 0.0
        for place in range(min(self.joint_count, PLACING_JOINTS)):
            turn_rad = abs(record.sample_joints_rad[place] - self.still_since_rad[place])
            turns_rad, widest_rad = turns_rad + turn_rad, max(widest_rad, turn_rad)
        return self.follows_tip and (
            widest_rad > (UNSEEN_AT_ALL_RAD if self.is_identical else UNSEEN_BY_ONE_RAD)
            or turns_rad - widest_rad > UNSEEN_BY_OTHERS_RAD
        )

    cdef bint gather(self, const double* joints_rad) noexcept nogil:
        return False

    cdef void accept(self, SampleKind kind, int64_t taken_ns, const double* value) noexcept nogil:
        cdef Progress* progress = self.progress
        cdef int place
        if kind == MALFORMED:
            self.malformed += 1
        elif progress.now_ns - taken_ns > self.max_age_ns or taken_ns < progress.heard_ns:
            self.late += 1
        else:
            progress.heard_ns = taken_ns
            if kind == SEEN:
                progress.seen_ns = taken_ns
                for place in range(self.width):
                    self.value[place] = value[place]

    cdef void recall_pose(self, int64_t when_ns, double* joints_rad) noexcept nogil:
        """Interpolated between the two readings around that time."""
        cdef int64_t reading = self.progress.readings - 1
        cdef int64_t oldest = max(self.progress.readings - HISTORY, 0)
        cdef int joint, later = reading % HISTORY, earlier = later
        while reading > oldest and self.times_ns[earlier] > when_ns:
            reading -= 1
            later, earlier = earlier, reading % HISTORY
        cdef double span_ns = max(self.times_ns[later] - self.times_ns[earlier], 1)
        cdef double share = clamp((when_ns - self.times_ns[earlier]) / span_ns, 0, 1)
        for joint in range(self.joint_count):
            joints_rad[joint] = self.poses_rad[earlier, joint] + share * (
                self.poses_rad[later, joint] - self.poses_rad[earlier, joint]
            )
