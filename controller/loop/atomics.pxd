# Counters and flags that one thread writes and another reads, with no lock to wait on.

from libc.stdint cimport uint32_t


cdef extern from * nogil:
    """
    #define shared_load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
    #define shared_store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
    """
    uint32_t shared_load(const uint32_t* place)
    void shared_store(uint32_t* place, uint32_t value)
