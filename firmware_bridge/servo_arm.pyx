"""Bus servos as the loop's arm: one group read and one group write a tick."""

cimport cython
from libc.math cimport floor, pi
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from gibbsarm.controller.loop.arm cimport Arm, Reading, Reply
from gibbsarm.controller.loop.clock cimport monotonic_ns
from gibbsarm.controller.numerics cimport clamp
from gibbsarm.firmware_bridge.protocols.protocol cimport BROADCAST, MAX_DATA, Instruction
from gibbsarm.firmware_bridge.wire cimport MAX_SERVOS, Wire

cdef enum:
    TICKS_PER_TURN = 4096

# No joint gets farther than this between two readings. More is a wrapped encoder or a bad frame.
cdef double JUMP_TICKS = 300.0, JUMP_TICKS_PER_NS = 5000e-9, MOST_JUMP_TICKS = 2048.0


cdef struct Servo:
    double zero_tick, rad_per_tick
    int least_goal_tick, most_goal_tick
    bint folds_turns
    int last_tick


cdef inline int32_t little_endian(const uint8_t* data, int size) noexcept nogil:
    cdef uint32_t value = 0
    cdef int index
    for index in range(size):
        value |= <uint32_t>data[index] << 8 * index
    return <int32_t>value


@cython.final
cdef class ServoArm(Arm):
    """The joints' servos come first. The rest, such as a gripper, are watched but never moved."""

    cdef Wire wire
    cdef int servo_count
    cdef uint8_t ids[MAX_SERVOS]
    cdef Servo servos[MAX_SERVOS]
    cdef uint8_t read_request[MAX_DATA]
    cdef int read_request_size, block_size
    cdef int torque_at  # negative if the block leaves it out
    cdef int position_at, position_size, voltage_at, voltage_size, temperature_at
    cdef uint8_t write_request[MAX_DATA]
    cdef int write_header_size, goal_size
    cdef int64_t last_good_ns
    # Goals go out only while this is set: on STS servos, a goal turns torque back on.
    cdef public bint engaged

    def __init__(self, bus, calibrations, inspections, int joint_count):
        family = bus.family
        self.wire, self.joint_count, self.servo_count = bus.wire, joint_count, len(calibrations)
        if not joint_count <= self.servo_count <= MAX_SERVOS:
            raise ValueError("wrong number of servos")
        for slot, (servo, found) in enumerate(zip(calibrations, inspections, strict=True)):
            self.ids[slot] = servo.id
            self.servos[slot] = Servo(
                servo.zero_tick,
                servo.direction * 2.0 * pi / TICKS_PER_TURN,
                found.min_tick,
                found.max_tick,
                found.folds_turns,
                0,
            )
        first = family.tick_read_start
        self.block_size = family.tick_read_size
        self.position_at, self.position_size = family.position.address - first, family.position.size
        self.torque_at = family.torque.address - first
        self.voltage_at, self.voltage_size = family.voltage.address - first, family.voltage.size
        self.temperature_at = family.temperature.address - first
        request = bus.span(first, self.block_size) + self.ids[:self.servo_count]
        self.read_request_size = len(request)
        memcpy(self.read_request, <const char*>request, self.read_request_size)
        header = bus.span(family.goal.address, family.goal.size)
        self.write_header_size, self.goal_size = len(header), family.goal.size
        memcpy(self.write_request, <const char*>header, self.write_header_size)

    cdef Reply read(self, Reading* reading, int64_t deadline_ns) noexcept nogil:
        cdef uint32_t answered = 0
        cdef const uint8_t* data
        cdef double celsius
        cdef int slot
        if self.wire.send(
            BROADCAST, Instruction.SYNC_READ, self.read_request, self.read_request_size, deadline_ns
        ):
            answered = self.wire.collect(self.ids, self.servo_count, self.block_size, deadline_ns)
        if self.wire.lost:
            return Reply.PORT_GONE
        cdef int64_t now_ns = monotonic_ns()
        for slot in range(self.servo_count):
            reading.troubled_id = self.ids[slot]
            if not answered >> slot & 1:
                return Reply.MISSING
            if self.engaged and self.torque_at >= 0 and slot < self.joint_count and (
                self.wire.replies[slot].data[self.torque_at] == 0
            ):
                return Reply.LIMP
            if slot < self.joint_count and not self.is_plausible(slot, now_ns):
                return Reply.IMPLAUSIBLE

        self.last_good_ns = now_ns
        reading.troubled_id, reading.lowest_v = -1, 1e9
        for slot in range(self.servo_count):
            data = self.wire.replies[slot].data
            celsius = data[self.temperature_at]
            if celsius > reading.hottest_c:
                reading.hottest_c, reading.hottest_id = celsius, self.ids[slot]
            reading.lowest_v = min(
                reading.lowest_v, little_endian(data + self.voltage_at, self.voltage_size) / 10.0
            )
            if self.wire.replies[slot].error:
                reading.troubled_id = self.ids[slot]
                reading.fault_bits = self.wire.replies[slot].error
        for slot in range(self.joint_count):
            self.servos[slot].last_tick = self.position_tick(slot)
            reading.joints_rad[slot] = self.servos[slot].rad_per_tick * (
                self.servos[slot].last_tick - self.servos[slot].zero_tick
            )
        return Reply.GOOD

    cdef inline int32_t position_tick(self, int slot) noexcept nogil:
        """A negative reading, in either maker's encoding, comes out beyond the one valid turn."""
        cdef const uint8_t* data = self.wire.replies[slot].data
        cdef int32_t tick = little_endian(data + self.position_at, self.position_size)
        return tick & (TICKS_PER_TURN - 1) if self.servos[slot].folds_turns else tick

    cdef bint is_plausible(self, int slot, int64_t now_ns) noexcept nogil:
        cdef int32_t tick = self.position_tick(slot)
        cdef double jump = JUMP_TICKS + JUMP_TICKS_PER_NS * (now_ns - self.last_good_ns)
        return 0 <= tick < TICKS_PER_TURN and (
            self.last_good_ns == 0
            or abs(<double>tick - self.servos[slot].last_tick) <= min(jump, MOST_JUMP_TICKS)
        )

    cdef bint write(self, const double* goals_rad, int64_t deadline_ns) noexcept nogil:
        if not self.engaged:
            return False
        cdef const Servo* servo
        cdef int joint, byte, tick, size = self.write_header_size
        for joint in range(self.joint_count):
            servo = &self.servos[joint]
            tick = <int>clamp(
                floor(servo.zero_tick + goals_rad[joint] / servo.rad_per_tick + 0.5),
                servo.least_goal_tick,
                servo.most_goal_tick,
            )
            self.write_request[size] = self.ids[joint]
            for byte in range(self.goal_size):
                self.write_request[size + 1 + byte] = tick >> 8 * byte & 0xFF
            size += 1 + self.goal_size
        return self.wire.send(
            BROADCAST, Instruction.SYNC_WRITE, self.write_request, size, deadline_ns
        )
