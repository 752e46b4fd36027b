"""Random numbers and elementary functions that give the same bits on every machine."""

from libc.math cimport floor, frexp, ldexp
from libc.stdint cimport uint64_t

import hashlib

import numpy as np

cdef double LOG_2 = 0.6931471805599453


cpdef double log(double value) noexcept nogil:
    """Natural logarithm of a positive number, by the series for artanh."""
    cdef int exponent, power
    cdef double mantissa = frexp(value, &exponent)
    cdef double ratio = (mantissa - 1.0) / (mantissa + 1.0), total = 0.0
    for power in range(35, 0, -2):
        total = total * ratio * ratio + 1.0 / power
    return 2.0 * ratio * total + exponent * LOG_2


cpdef double exp(double value) noexcept nogil:
    cdef double doublings = floor(value / LOG_2 + 0.5)
    cdef double rest = value - doublings * LOG_2, total = 1.0
    cdef int power
    for power in range(16, 0, -1):
        total = 1.0 + total * rest / power
    return ldexp(total, <int>doublings)


def sin_cos(double angle_rad):
    cdef double sine, cosine
    sine_cosine(angle_rad, &sine, &cosine)
    return sine, cosine


def stream_seed(seed, purpose):
    """A generator state for one use of a seed, unrelated to those for its other uses."""
    return int.from_bytes(hashlib.sha256(f"{purpose}:{seed}".encode()).digest()[:8], "little")


cdef class Random:
    """The loop's generator, for set-up code in Python."""

    cdef public uint64_t state

    def __init__(self, seed, purpose):
        self.state = stream_seed(seed, purpose)

    def bits(self):
        return random_bits(&self.state)

    def below(self, count):
        return random_below(&self.state, count)

    def uniform(self, *shape):
        """An array of numbers in [0, 1)."""
        values = np.empty(shape)
        cdef double[::1] flat = values.reshape(-1)
        cdef Py_ssize_t index
        for index in range(flat.shape[0]):
            flat[index] = random_unit(&self.state)
        return values
