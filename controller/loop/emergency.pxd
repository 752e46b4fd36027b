cdef class EmergencyStop:
    cdef public int key_fd

    cdef bint is_latched(self) noexcept nogil
