from libc.stdint cimport uint8_t

from gibbsarm.firmware_bridge.protocols.protocol cimport Protocol


cdef class FeetechProtocol(Protocol):
    cdef uint8_t header_byte
    cdef int length_beyond_data
