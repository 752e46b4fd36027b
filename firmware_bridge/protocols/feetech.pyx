"""Feetech framing: FF FF, ID, length, instruction or error, data, checksum."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from gibbsarm.firmware_bridge.protocols.protocol cimport (
    BROADCAST,
    INCOMPLETE,
    NOT_A_REPLY,
    Protocol,
    Status,
)

cdef enum:
    ID_AT = 2
    LENGTH_AT = 3
    CODE_AT = 4
    DATA_AT = 5


cdef inline uint8_t inverted_sum(const uint8_t* data, int count) noexcept nogil:
    cdef uint8_t total = 0
    cdef int index
    for index in range(count):
        total += data[index]
    return ~total


cdef class FeetechProtocol(Protocol):
    def __init__(self):
        self.address_bytes, self.header_byte, self.length_beyond_data = 1, 0xFF, 2

    cdef int encode(
        self, uint8_t id, uint8_t instruction, const uint8_t* parameters, int size, uint8_t* frame
    ) noexcept nogil:
        frame[0] = frame[1] = self.header_byte
        frame[ID_AT], frame[CODE_AT] = id, instruction
        frame[LENGTH_AT] = size + self.length_beyond_data
        memcpy(frame + DATA_AT, parameters, size)
        frame[DATA_AT + size] = inverted_sum(frame + ID_AT, size + 3)
        return DATA_AT + size + 1

    cdef int decode(
        self, const uint8_t* received, int count, int most_data, Status* status
    ) noexcept nogil:
        cdef uint8_t header = self.header_byte
        if (count > 0 and received[0] != header) or (count > 1 and received[1] != header):
            return NOT_A_REPLY
        if count <= LENGTH_AT:
            return INCOMPLETE
        cdef int size = received[LENGTH_AT] - self.length_beyond_data
        if received[ID_AT] >= BROADCAST or not 0 <= size <= most_data:
            return NOT_A_REPLY
        if count <= DATA_AT + size:
            return INCOMPLETE
        if received[DATA_AT + size] != inverted_sum(received + ID_AT, size + 3):
            return NOT_A_REPLY
        status.id, status.error, status.size = received[ID_AT], received[CODE_AT], size
        memcpy(status.data, received + DATA_AT, size)
        return DATA_AT + size + 1
