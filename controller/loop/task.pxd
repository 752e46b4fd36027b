from gibbsarm.controller.loop.records cimport Record

# Why the loop stopped.
cpdef enum Outcome:
    RUNNING
    FINISHED
    INTERRUPTED
    DIVERGED
    EMERGENCY_STOP
    BUS_SILENT
    BAD_POSITION
    PORT_LOST
    SERVO_FAULT
    LOW_VOLTAGE
    STALLED
    BLOCKED
    WARM
    OVERHEATED
    TORQUE_LOST
    SENSOR_LOST
    TASK_FAILED
    TASK_HUNG
    SENSOR_FROZEN
    # These two are found outside the loop.
    ENV_FAILED
    DISK_FAILED


# Turns readings into states and rewards, and actions into joint goals. The loop calls `choose`,
# then writes to the arm, then calls `learn`.
cdef class Task:
    cdef bint is_transit  # its ticks are neither counted nor recorded
    cdef bint is_onlooker  # it does not steer by the sensor, which may thus see nothing

    # Fill `wanted_rad`, given record.joints_rad and the goal that the arm has now. `unbroken` is
    # false if the last tick went wrong, so that nothing may be learned from the move since.
    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil
    cdef Outcome learn(self, Record* record) noexcept nogil
    cdef Outcome after_stall(self) noexcept nogil
