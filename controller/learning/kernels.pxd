from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef extern from "gibbsarm/controller/learning/kernels.h" nogil:
    enum:
        ROW_PADDING
        WORD_PADDING
    const float WEIGHT_GRAIN

    ctypedef struct Kernels:
        const char* name
        int (*list_hits)(const uint64_t*, int, int, int, const uint8_t*, int32_t*) noexcept nogil
        void (*sum_rows)(const float*, int, const int32_t*, int, float*) noexcept nogil
        void (*add_to_rows)(float*, int, const int32_t*, int, const float*) noexcept nogil
        void (*blend)(float*, const float*, int, float) noexcept nogil
        void (*tally_covers)(
            const uint64_t*, int, const int32_t*, const float*, const float*, int, float*, float*
        ) noexcept nogil


cdef const Kernels* KERNELS


cdef inline float weight_change(double change) noexcept nogil:
    """Round a change so that sums of changes are never denormal."""
    cdef float lifted = <float>change + WEIGHT_GRAIN
    return lifted - WEIGHT_GRAIN
