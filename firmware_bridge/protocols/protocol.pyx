"""What the framings of the servo buses have in common."""

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy


cdef class Protocol:
    cdef bint only_reads(self, uint8_t instruction) noexcept nogil:
        return instruction in (Instruction.PING, Instruction.READ, Instruction.SYNC_READ)

    cdef int encode(
        self, uint8_t id, uint8_t instruction, const uint8_t* parameters, int size, uint8_t* frame
    ) noexcept nogil:
        return 0

    cdef int decode(
        self, const uint8_t* received, int count, int most_data, Status* status
    ) noexcept nogil:
        return NOT_A_REPLY

    def parse(self, bytes received, int most_data=MAX_DATA):
        """`decode` for Python: its result, and the reply's ID, error byte and data if any."""
        # Blocks of the exact size let AddressSanitizer see an overrun by even one byte.
        cdef uint8_t* exact = <uint8_t*>malloc(len(received))
        cdef Status* status = <Status*>malloc(sizeof(Status))
        try:
            if status == NULL or (exact == NULL and received):
                raise MemoryError
            memcpy(exact, <const char*>received, len(received))
            length = self.decode(exact, len(received), min(most_data, MAX_DATA), status)
            if length <= 0:
                return length, None
            return length, (status.id, status.error, status.data[:status.size])
        finally:
            free(exact)
            free(status)
