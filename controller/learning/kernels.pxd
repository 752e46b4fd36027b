from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef extern from "gibbsarm/controller/learning/kernels.h" nogil:
    enum:
        ROW_PADDING
        WORD_PADDING
        MAX_ACTION_BINS
        ZERO_SLOT
        BAND
        GUMBEL_BITS
        SPARE_GUMBELS
    const float WEIGHT_GRAIN

    ctypedef struct Groups:
        int dimensions, bins, words, width
        uint64_t* in_state
        const uint64_t* in_bin
        const uint64_t* cut_others
        const uint64_t* cut_last
        uint64_t* late
        const int32_t* tiles
        float* rows
        float* settled
        const float* levels
        const float* padding

    ctypedef struct Chain:
        uint8_t* draws
        float total, count, origin, noise
        const float* lean
        const float* gumbel_quantiles
        uint64_t* random

    ctypedef struct Bands:
        int bands
        const uint8_t* orders
        const int32_t* dimensions
        const float* cuts
        const float* gains
        float* shares
        float* steps
        float total, overlap

    void draw_gumbels(float* gumbels, int count, const float* quantiles, uint64_t* random)

    ctypedef struct Kernels:
        const char* name
        int (*list_hits)(const uint64_t*, int, int, int, const uint8_t*, int32_t*) noexcept nogil
        void (*sum_rows)(const float*, int, const int32_t*, int, float*) noexcept nogil
        void (*add_to_rows)(float*, int, const int32_t*, int, const float*) noexcept nogil
        int (*find_bumps)(Bands*, const float*, int32_t*) noexcept nogil
        void (*mix_rows)(
            const float*, int, const int32_t*, int, const float*, float*
        ) noexcept nogil
        void (*spread_to_rows)(
            float*, int, const int32_t*, int, const float*, const float*
        ) noexcept nogil
        void (*ripple)(float*, int) noexcept nogil
        void (*blend)(float*, const float*, int, float) noexcept nogil
        void (*weigh_groups)(const Groups*, const float*) noexcept nogil
        float (*sweep_groups)(const Groups*, const Chain*, int) noexcept nogil


cdef const Kernels* KERNELS


cdef inline float weight_change(double change) noexcept nogil:
    """Round a change so that sums of changes are never denormal."""
    cdef float lifted = <float>change + WEIGHT_GRAIN
    return lifted - WEIGHT_GRAIN
