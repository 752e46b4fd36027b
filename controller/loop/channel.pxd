from libc.stdint cimport int64_t


cdef enum Delivery:
    NONE_YET
    ARRIVED
    HUNG_UP


cdef class Channel:
    cdef int incoming_fd, outgoing_fd
    cdef double[::1] message  # the last one to arrive
    cdef Py_ssize_t filled_bytes

    # False if the pipe is full or closed. A message goes whole or not at all.
    cdef bint send(self, const void* message, size_t size) noexcept nogil
    cdef Delivery receive(self, int64_t deadline_ns) noexcept nogil
