"""Watches the readings for silence, heat, a sagging supply, servo faults and stalls."""

WARM_C = 55.0
OVERHEATED_C = 65.0

cdef double warm_c = WARM_C, overheated_c = OVERHEATED_C
cdef int64_t MS = 1000000
cdef int64_t SILENCE_NS = 500 * MS
# One odd temperature or voltage is noise, or a bad frame with a lucky checksum.
cdef int64_t PERSISTENCE_NS = 200 * MS

# A stalled joint is far behind its goal and not moving. Friction and sag leave it less behind.
cdef double STRAIN_SHARE_OF_LEAD = 0.8
cdef double STALL_MOTION_RAD = 0.01
cdef double STILL_RAD = 0.002
cdef int64_t STALL_NS = 150 * MS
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
        self.reply_well_ns = self.voltage_well_ns = self.flags_well_ns = now_ns
        self.warmth_well_ns = self.heat_well_ns = now_ns
        self.straining_joints = self.still_joints = self.backing_until_ns = 0
        for joint in range(MAX_JOINTS):
            self.joint_well_ns[joint] = now_ns

    cdef Outcome check(self, Reply reply, const Reading* reading, int64_t now_ns) noexcept nogil:
        if reply == Reply.PORT_GONE:
            return Outcome.PORT_LOST
        # This counts a suspended process too: the servos' watchdogs have tripped by then.
        if now_ns - self.reply_well_ns >= SILENCE_NS:
            self.latest.troubled_id = reading.troubled_id
            if reply == Reply.LIMP:
                return Outcome.TORQUE_LOST
            return Outcome.BAD_POSITION if reply == Reply.IMPLAUSIBLE else Outcome.BUS_SILENT
        if reply != Reply.GOOD:
            self.bad_replies += 1
            return Outcome.RUNNING
        self.reply_well_ns = now_ns
        self.note_strain(reading.joints_rad)
        self.latest = reading[0]
        cdef double celsius = reading.hottest_c if self.watches_heat else 0.0
        if persists(celsius >= overheated_c, &self.heat_well_ns, now_ns):
            return Outcome.OVERHEATED
        if persists(celsius >= warm_c, &self.warmth_well_ns, now_ns) and celsius < overheated_c:
            return Outcome.WARM
        if persists(reading.lowest_v < self.least_voltage_v, &self.voltage_well_ns, now_ns):
            return Outcome.LOW_VOLTAGE
        if persists(reading.fault_bits != 0, &self.flags_well_ns, now_ns):
            return Outcome.SERVO_FAULT
        return Outcome.RUNNING

    cdef bint is_far_behind(self, int joint, double measured_rad) noexcept nogil:
        cdef double behind_rad = abs(self.guard.goal_rad[joint] - measured_rad)
        return behind_rad > STRAIN_SHARE_OF_LEAD * self.guard.max_lead_rad

    cdef void note_strain(self, const double* joints_rad) noexcept nogil:
        cdef int joint
        self.straining_joints = self.still_joints = 0
        for joint in range(self.guard.joint_count):
            self.straining_joints |= self.is_far_behind(joint, joints_rad[joint]) << joint
            if abs(joints_rad[joint] - self.latest.joints_rad[joint]) < STILL_RAD:
                self.still_joints |= 1 << joint

    cdef bint find_relief(self) noexcept nogil:
        """Set relief_rad: the goals, with each straining joint's where that joint last was.

        A joint that stood still counts if the goal sent since would strain it. True if any does.
        """
        cdef bint needed = False
        cdef int joint
        for joint in range(self.guard.joint_count):
            self.relief_rad[joint] = self.guard.goal_rad[joint]
            if (self.straining_joints | self.still_joints) >> joint & 1 and self.is_far_behind(
                joint, self.latest.joints_rad[joint]
            ):
                self.relief_rad[joint], needed = self.latest.joints_rad[joint], True
        return needed

    cdef bint detect_stall(self, const double* joints_rad, int64_t now_ns) noexcept nogil:
        """On a new stall, set relief_rad and backing_until_ns."""
        cdef bint stalled = False
        cdef int joint
        if now_ns < self.backing_until_ns or not self.watches_stalls:
            return False
        for joint in range(self.guard.joint_count):
            if not self.straining_joints >> joint & 1 or (
                abs(joints_rad[joint] - self.joint_well_rad[joint]) > STALL_MOTION_RAD
            ):
                self.joint_well_ns[joint], self.joint_well_rad[joint] = now_ns, joints_rad[joint]
            elif now_ns - self.joint_well_ns[joint] >= STALL_NS:
                stalled, self.stalled_joint = True, joint
        if stalled:
            self.find_relief()
            self.stall_times_ns[self.stalls % STALLS_TO_LATCH] = now_ns
            self.stalls += 1
            self.backing_until_ns = now_ns + BACK_OFF_NS
        return stalled

    cdef bint stalls_repeat(self) noexcept nogil:
        if self.stalls < STALLS_TO_LATCH:
            return False
        cdef int64_t newest_ns = self.stall_times_ns[(self.stalls - 1) % STALLS_TO_LATCH]
        return newest_ns - self.stall_times_ns[self.stalls % STALLS_TO_LATCH] < STALL_MEMORY_NS
