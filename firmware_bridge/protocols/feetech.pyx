"""Feetech framing: FF FF, ID, length, instruction or error, data, checksum."""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from gibbsarm.firmware_bridge.protocols.protocol cimport (
    BROADCAST,
    INCOMPLETE,
    NOT_A_REPLY,
    Protocol,
    Status,
    inverted_sum,
)

cdef enum:
    ID_AT = 2
    LENGTH_AT = 3
    CODE_AT = 4
    DATA_AT = 5


@cython.final
cdef class FeetechProtocol(Protocol):
    def __init__(self):
        self.address_bytes = 1

    cdef int encode(
        self, uint8_t id, uint8_t instruction, const uint8_t* parameters, int size, uint8_t* frame
    ) noexcept nogil:
        frame[0] = frame[1] = 0xFF
        frame[ID_AT], frame[LENGTH_AT], frame[CODE_AT] = id, size + 2, instruction
        memcpy(frame + DATA_AT, parameters, size)
        frame[DATA_AT + size] = inverted_sum(frame + ID_AT, size + 3)
        return DATA_AT + size + 1

    cdef int decode(
        self, const uint8_t* received, int count, int most_data, Status* status
    ) noexcept nogil:
        if (count > 0 and received[0] != 0xFF) or (count > 1 and received[1] != 0xFF):
            return NOT_A_REPLY
        if count <= LENGTH_AT:
            return INCOMPLETE
        cdef int size = received[LENGTH_AT] - 2
        if received[ID_AT] >= BROADCAST or not 0 <= size <= most_data:
            return NOT_A_REPLY
        if count <= DATA_AT + size:
            return INCOMPLETE
        if received[DATA_AT + size] != inverted_sum(received + ID_AT, size + 3):
            return NOT_A_REPLY
        status.id, status.error, status.size = received[ID_AT], received[CODE_AT], size
        memcpy(status.data, received + DATA_AT, size)
        return DATA_AT + size + 1
