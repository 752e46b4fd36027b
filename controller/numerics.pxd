# Random numbers and elementary functions built from + - * / alone. libm's differ between
# machines in the last bit, which would make a seed learn different weights on a Pi.

from libc.math cimport floor
from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef extern from "gibbsarm/controller/random_bits.h" nogil:
    uint64_t random_bits(uint64_t* state)


cdef inline double random_unit(uint64_t* state) noexcept nogil:
    """Uniform in [0, 1)."""
    return <int64_t>(random_bits(state) >> 11) * (1.0 / 9007199254740992.0)


cdef inline double random_between(uint64_t* state, double low, double high) noexcept nogil:
    return low + (high - low) * random_unit(state)


cdef inline uint32_t random_below(uint64_t* state, uint32_t count) noexcept nogil:
    return <uint32_t>(((random_bits(state) >> 32) * count) >> 32)


cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return low if value < low else high if value > high else value


cdef inline void sine_cosine(double angle_rad, double* sine, double* cosine) noexcept nogil:
    """Good to about 1e-15 within a few turns of zero."""
    cdef double quarter_turns = floor(angle_rad * 0.6366197723675814 + 0.5)
    # Pi/2 in two parts, so that the subtraction loses nothing.
    cdef double rest = (
        angle_rad - quarter_turns * 1.5707963267341256 - quarter_turns * 6.077100506506192e-11
    )
    cdef double square = rest * rest, odd = 1.0, even = 1.0
    cdef int power
    for power in range(16, 0, -2):
        odd = 1.0 - odd * square / (power * (power + 1))
        even = 1.0 - even * square / (power * (power - 1))
    odd *= rest
    cdef int64_t quadrant = <int64_t>quarter_turns
    if quadrant & 1:
        odd, even = even, -odd
    if quadrant & 2:
        odd, even = -odd, -even
    sine[0] = odd
    cosine[0] = even


cpdef double log(double value) noexcept nogil
cpdef double exp(double value) noexcept nogil
