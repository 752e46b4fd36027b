/* The loops that kernels.h declares. kernel_sets.h includes this once per instruction set. */

#define Lanes NAMED(Lanes)
#define Ints NAMED(Ints)
#define Words NAMED(Words)
typedef float Lanes __attribute__((vector_size(LANE_COUNT * 4), aligned(4), may_alias));
typedef int32_t Ints __attribute__((vector_size(LANE_COUNT * 4), aligned(4), may_alias));
typedef uint64_t Words __attribute__((vector_size(LANE_COUNT * 4), aligned(8), may_alias));

#if defined(__ARM_NEON) && !defined(__aarch64__)
/* On 32-bit ARM, GCC leaves float operators scalar unless NEON is asked for by name. */
#define ADD(a, b) vaddq_f32(a, b)
#define SUBTRACT(a, b) vsubq_f32(a, b)
#define MULTIPLY(a, b) vmulq_f32(a, b)
#define SCALE(a, factor) vmulq_n_f32(a, factor)
#else
#define ADD(a, b) ((a) + (b))
#define SUBTRACT(a, b) ((a) - (b))
#define MULTIPLY(a, b) ((a) * (b))
#define SCALE(a, factor) ((a) * (factor))
#endif

#define UNROLLED _Pragma("GCC unroll 16")
#define INLINED static inline __attribute__((always_inline)) TARGET
#define VECTORS(floats) ((floats) / LANE_COUNT)
#define ALL_LANES(value) ((value) - (Lanes){0})

INLINED Lanes NAMED(larger)(Lanes a, Lanes b)
{
#if LANE_COUNT == 16
    return _mm512_max_ps(a, b);
#elif LANE_COUNT == 8
    return _mm256_max_ps(a, b);
#elif defined(__SSE__)
    return _mm_max_ps(a, b);
#elif defined(__ARM_NEON)
    return vmaxq_f32(a, b);
#else
    return (Lanes)(((Ints)a & (a > b)) | ((Ints)b & ~(a > b)));
#endif
}

#include "kernel_bumps.h"
/* Rows are padded to eight floats, and a sweep only waits longer for wider lanes. */
#if LANE_COUNT <= 8
#define NARROW(name) NAMED(name)
#include "kernel_rows.h"
#include "kernel_sweeps.h"
#else
#define NARROW(name) name##_avx2
#endif

static const Kernels NAMED(kernels) = {
    SET_NAME, NARROW(list_hits), NARROW(sum_rows), NARROW(add_to_rows), NAMED(find_bumps),
    NARROW(mix_rows), NARROW(spread_to_rows), NARROW(ripple), NARROW(blend), NARROW(weigh_groups),
    NARROW(sweep_groups),
};

#undef NAMED
#undef NARROW
#undef TARGET
#undef LANE_COUNT
#undef SET_NAME
