from libc.stdint cimport uint8_t

cpdef enum:
    BROADCAST = 254
    MAX_DATA = 244  # the most that a Feetech frame may carry
    MAX_FRAME = 352  # the same, with Dynamixel's header and worst-case stuffing

# Feetech and Dynamixel number their instructions alike.
cpdef enum Instruction:
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83

cdef enum:
    INCOMPLETE = 0
    NOT_A_REPLY = -1


cdef struct Status:
    uint8_t id, error
    int size
    uint8_t data[MAX_DATA]


cdef class Protocol:
    cdef readonly int address_bytes  # of a register's address, and of a length

    cdef bint only_reads(self, uint8_t instruction) noexcept nogil
    # Write a request of at most MAX_DATA parameters into `frame`, and return its length.
    cdef int encode(
        self, uint8_t id, uint8_t instruction, const uint8_t* parameters, int size, uint8_t* frame
    ) noexcept nogil
    # Parse a reply of at most `most_data` data bytes from the very start of `received`.
    # Returns its length, INCOMPLETE or NOT_A_REPLY.
    cdef int decode(
        self, const uint8_t* received, int count, int most_data, Status* status
    ) noexcept nogil
