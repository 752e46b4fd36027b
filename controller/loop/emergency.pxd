cdef class EmergencyStop:
    cdef int key_fd

    cdef bint is_latched(self) noexcept nogil
