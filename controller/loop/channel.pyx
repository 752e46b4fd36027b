"""Two pipes to another process, which cannot keep the loop waiting past a deadline."""

from posix.unistd cimport read, write

from gibbsarm.controller.loop.clock cimport monotonic_ns
from gibbsarm.controller.loop.poll cimport POLLIN, poll, pollfd

import os

import numpy as np

# Users' code that says nothing for this long has hung.
PATIENCE_SECONDS = 5


cdef class Channel:
    """Each incoming message is `length` doubles. The caller keeps the pipes open."""

    def __init__(self, int incoming_fd, int outgoing_fd, int length):
        self.incoming_fd, self.outgoing_fd = incoming_fd, outgoing_fd
        os.set_blocking(incoming_fd, False)
        os.set_blocking(outgoing_fd, False)
        self.message = np.zeros(length)

    cdef bint send(self, const void* message, size_t size) noexcept nogil:
        return write(self.outgoing_fd, message, size) > 0

    cdef Delivery receive(self, int64_t deadline_ns) noexcept nogil:
        cdef pollfd pipe = pollfd(self.incoming_fd, POLLIN, 0)
        cdef Py_ssize_t count, size = self.message.shape[0] * sizeof(double)
        cdef int64_t left_ms
        while self.filled_bytes < size:
            count = read(
                self.incoming_fd,
                <char*>&self.message[0] + self.filled_bytes,
                size - self.filled_bytes,
            )
            if count == 0:
                return HUNG_UP
            if count > 0:
                self.filled_bytes += count
                continue
            left_ms = (deadline_ns - monotonic_ns()) // 1000000
            if left_ms <= 0:
                return NONE_YET
            poll(&pipe, 1, left_ms)
        self.filled_bytes = 0
        return ARRIVED
