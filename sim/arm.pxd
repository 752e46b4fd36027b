cimport cython

from gibbsarm.controller.loop.arm cimport Arm


@cython.final
cdef class SimulatedArm(Arm):
    cdef double gap_left, play_rad, encoder_step_rad
    cdef double[::1] motors_rad, links_rad
    cdef readonly dict state

    cdef double encoded_rad(self, double angle_rad) noexcept nogil
