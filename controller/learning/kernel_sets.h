/* Builds the kernels once for each instruction set, and picks a set for this processor. */

#include <string.h>
#if defined(__SSE__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#include "kernels.h"

typedef int32_t EightTiles __attribute__((vector_size(32), aligned(4), may_alias));

/* For each byte, the places of its set bits and how many there are. */
static EightTiles bit_places[256];
static uint8_t bit_counts[256];
static int32_t bin_numbers[MAX_ACTION_BINS];

#define NAMED(name) name##_baseline
#define TARGET
#define LANE_COUNT 4
#if defined(__ARM_NEON)
#define SET_NAME "neon"
#else
#define SET_NAME "baseline"
#endif
#include "kernel_loops.h"

#if defined(__x86_64__)
#define NAMED(name) name##_avx2
#define TARGET __attribute__((target("avx2,bmi")))
#define LANE_COUNT 8
#define SET_NAME "avx2"
#include "kernel_loops.h"

#define NAMED(name) name##_avx512
#define TARGET __attribute__((target("avx512f,avx512dq,bmi,popcnt")))
#define LANE_COUNT 16
#define SET_NAME "avx512"
#include "kernel_loops.h"
#endif

/* The best that it can run, and no better than the set of this name. */
static const Kernels *choose_kernels(const char *most)
{
    for (int bin = 0; bin < MAX_ACTION_BINS; bin++)
        bin_numbers[bin] = bin;
    for (int byte = 0; byte < 256; byte++) {
        bit_counts[byte] = 0;
        for (int bit = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                bit_places[byte][bit_counts[byte]++] = bit;
    }
#if defined(__x86_64__)
    const int has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
    if (has_avx2 && strcmp(most, "baseline") != 0)
        return __builtin_cpu_supports("avx512dq") && strcmp(most, "avx2") != 0 ? &kernels_avx512
                                                                               : &kernels_avx2;
#endif
    return &kernels_baseline;
}
