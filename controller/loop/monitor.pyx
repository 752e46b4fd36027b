"""Watches the readings for silence, heat, a sagging supply, servo faults and stalls."""

from libc.math cimport copysign

WARM_C = 55.0
OVERHEATED_C = 65.0

cdef double warm_c = WARM_C, overheated_c = OVERHEATED_C
cdef int64_t MS = 1000000
cdef int64_t SILENCE_NS = 500 * MS
# One odd temperature or voltage is noise, or a bad frame with a lucky checksum.
cdef int64_t PERSISTENCE_NS = 200 * MS

# A stalled joint is far behind its goal and not moving. Friction and sag leave it less behind.
cdef double STALL_SHARE_OF_LEAD = 0.6
cdef double STALL_MOTION_RAD = 0.01
cdef int64_t STALL_NS = 150 * MS
cdef double BACK_OFF_RAD = 0.03
cdef int64_t BACK_OFF_NS = 500 * MS
cdef int64_t STALL_MEMORY_NS = 30000 * MS


cdef inline bint persists(bint unwell, int64_t* well_ns, int64_t now_ns) noexcept nogil:
    if not unwell:
        well_ns[0] = now_ns
    return now_ns - well_ns[0] > PERSISTENCE_NS


cdef class Monitor:
    def __init__(self, Guard guard not None):
        self.guard = guard
        self.watches_heat = self.watches_stalls = True

    cdef void start(self, int64_t now_ns) noexcept nogil:
        cdef int joint
        self.reply_well_ns = self.voltage_well_ns = self.heat_well_ns = self.flags_well_ns = now_ns
        for joint in range(MAX_JOINTS):
            self.joint_well_ns[joint] = now_ns

    cdef Outcome check(self, Reply reply, const Reading* reading, int64_t now_ns) noexcept nogil:
        if reply == Reply.PORT_GONE:
            return Outcome.PORT_LOST
        # This counts a suspended process too: the servos' watchdogs have tripped by then.
        if now_ns - self.reply_well_ns >= SILENCE_NS:
            self.latest.troubled_id = reading.troubled_id
            return Outcome.BAD_POSITION if reply == Reply.IMPLAUSIBLE else Outcome.BUS_SILENT
        if reply != Reply.GOOD:
            self.bad_replies += 1
            return Outcome.RUNNING
        self.reply_well_ns = now_ns
        self.latest = reading[0]
        if persists(self.watches_heat and reading.hottest_c >= warm_c, &self.heat_well_ns, now_ns):
            return Outcome.OVERHEATED if reading.hottest_c >= overheated_c else Outcome.WARM
        if persists(reading.lowest_v < self.least_voltage_v, &self.voltage_well_ns, now_ns):
            return Outcome.LOW_VOLTAGE
        if persists(reading.fault_bits != 0, &self.flags_well_ns, now_ns):
            return Outcome.SERVO_FAULT
        return Outcome.RUNNING

    cdef bint detect_stall(self, const double* joints_rad, int64_t now_ns) noexcept nogil:
        """On a new stall, set back_off_rad and backing_until_ns."""
        cdef double behind_rad
        cdef bint stalled = False, straining
        cdef int joint
        if now_ns < self.backing_until_ns or not self.watches_stalls:
            return False
        for joint in range(self.guard.joint_count):
            behind_rad = self.guard.goal_rad[joint] - joints_rad[joint]
            straining = abs(behind_rad) > STALL_SHARE_OF_LEAD * self.guard.max_lead_rad
            self.back_off_rad[joint] = self.guard.goal_rad[joint]
            if straining:
                self.back_off_rad[joint] = joints_rad[joint] - copysign(BACK_OFF_RAD, behind_rad)
            if not straining or (
                abs(joints_rad[joint] - self.joint_well_rad[joint]) > STALL_MOTION_RAD
            ):
                self.joint_well_ns[joint], self.joint_well_rad[joint] = now_ns, joints_rad[joint]
            elif now_ns - self.joint_well_ns[joint] >= STALL_NS:
                stalled, self.stalled_joint = True, joint
        if stalled:
            self.stall_times_ns[self.stalls % STALLS_TO_LATCH] = now_ns
            self.stalls += 1
            self.backing_until_ns = now_ns + BACK_OFF_NS
        return stalled

    cdef bint stalls_repeat(self) noexcept nogil:
        if self.stalls < STALLS_TO_LATCH:
            return False
        cdef int64_t newest_ns = self.stall_times_ns[(self.stalls - 1) % STALLS_TO_LATCH]
        return newest_ns - self.stall_times_ns[self.stalls % STALLS_TO_LATCH] < STALL_MEMORY_NS
