from gibbsarm.sim.true_shape cimport TrueShape


# What a servo has been told, and what bounds its joint.
cdef struct Servo:
    double goal_rad
    double top_speed_rad_s, top_acceleration_rad_s2
    double top_duty  # 0 is limp
    double duty_per_rad, volts
    double low_stop_rad, high_stop_rad


cdef class World:
    cdef readonly TrueShape shape
    cdef readonly object servos
    cdef readonly dict state
    cdef readonly int servo_count
    cdef readonly double period_s, encoder_step_rad
    cdef Servo[::1] drives
    cdef double gain_ratio  # of the servos' real gain to what they are set to
    cdef double[::1] links_rad, speeds_rad_s, duties
    cdef double[::1] setpoints_rad, setpoint_steps_rad  # each servo's own path to its goal

    cdef void step(self) noexcept nogil
    cdef void move_joints(self) noexcept nogil
    cdef void drive(self, int joint, double seconds) noexcept nogil
    cdef void place_things(self, double* places, int count) noexcept nogil
