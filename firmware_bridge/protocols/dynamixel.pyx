"""Dynamixel Protocol 2.0 framing: FF FF FD 00, ID, length, instruction, data, CRC.

A reply's instruction is 0x55, and an error byte follows it. From the instruction on, an extra FD
is stuffed in after each FF FF FD.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcmp, memcpy

from gibbsarm.firmware_bridge.protocols.protocol cimport (
    INCOMPLETE,
    NOT_A_REPLY,
    Protocol,
    Status,
)

cdef enum:
    ID_AT = 4
    LENGTH_AT = 5
    INSTRUCTION_AT = 7
    ERROR_AT = 8
    CRC_BYTES = 2
    REPLY = 0x55
    LAST_ID = 252

cdef const char* HEADER = b"\xFF\xFF\xFD\x00"
cdef uint16_t CRC_OF_BYTE[256]


cdef void fill_crc_table():
    cdef uint16_t crc
    for byte in range(256):
        crc = byte << 8
        for _ in range(8):
            crc = (crc << 1) ^ (0x8005 if crc & 0x8000 else 0)
        CRC_OF_BYTE[byte] = crc


fill_crc_table()


cdef inline uint16_t crc_of(const uint8_t* frame, int count) noexcept nogil:
    cdef uint16_t crc = 0
    cdef int index
    for index in range(count):
        crc = (crc << 8) ^ CRC_OF_BYTE[(crc >> 8) ^ frame[index]]
    return crc


cdef inline bint needs_stuffing_at(const uint8_t* frame, int index) noexcept nogil:
    return index >= INSTRUCTION_AT + 3 and memcmp(frame + index - 3, HEADER, 3) == 0


@cython.final
cdef class DynamixelProtocol(Protocol):
    def __init__(self):
        self.address_bytes = 2

    cdef int encode(
        self, uint8_t id, uint8_t instruction, const uint8_t* parameters, int size, uint8_t* frame
    ) noexcept nogil:
        cdef int index, end = INSTRUCTION_AT + 1
        memcpy(frame, HEADER, ID_AT)
        frame[ID_AT], frame[INSTRUCTION_AT] = id, instruction
        for index in range(size):
            frame[end] = parameters[index]
            end += 1
            if needs_stuffing_at(frame, end):
                frame[end] = 0xFD
                end += 1
        cdef int length = end + CRC_BYTES - INSTRUCTION_AT
        frame[LENGTH_AT], frame[LENGTH_AT + 1] = length & 0xFF, length >> 8
        cdef uint16_t crc = crc_of(frame, end)
        frame[end], frame[end + 1] = crc & 0xFF, crc >> 8
        return end + CRC_BYTES

    cdef int decode(
        self, const uint8_t* received, int count, int most_data, Status* status
    ) noexcept nogil:
        if memcmp(received, HEADER, min(count, <int>ID_AT)) != 0:
            return NOT_A_REPLY
        if count <= INSTRUCTION_AT:
            return INCOMPLETE
        cdef int length = received[LENGTH_AT] | received[LENGTH_AT + 1] << 8
        cdef int end = INSTRUCTION_AT + length - CRC_BYTES, stuffed_size = end - ERROR_AT - 1
        if received[ID_AT] > LAST_ID or received[INSTRUCTION_AT] != REPLY:
            return NOT_A_REPLY
        if not 0 <= stuffed_size <= most_data + (most_data + 1) // 3:
            return NOT_A_REPLY
        if count < end + CRC_BYTES:
            return INCOMPLETE
        if crc_of(received, end) != (received[end] | received[end + 1] << 8):
            return NOT_A_REPLY
        cdef int index
        status.id, status.error, status.size = received[ID_AT], received[ERROR_AT], 0
        for index in range(ERROR_AT + 1, end):
            if received[index] == 0xFD and needs_stuffing_at(received, index):
                continue
            if status.size == most_data:
                return NOT_A_REPLY
            status.data[status.size] = received[index]
            status.size += 1
        return end + CRC_BYTES
