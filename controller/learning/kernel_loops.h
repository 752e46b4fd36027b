/* The loops that kernels.h declares. kernel_sets.h includes this once per instruction set. */

#define Lanes NAMED(Lanes)
#define Words NAMED(Words)
typedef float Lanes __attribute__((vector_size(LANE_COUNT * 4), aligned(4), may_alias));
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

/* Cut `width` columns into strips of constant size, so that a strip stays in registers. */
#define FOR_EACH_STRIP(width, DO)                                         \
    for (int column = 0; column < (width); column += 5 * ROW_PADDING)     \
        switch (((width) - column) / ROW_PADDING) {                       \
        case 1: DO(VECTORS(1 * ROW_PADDING)); break;                      \
        case 2: DO(VECTORS(2 * ROW_PADDING)); break;                      \
        case 3: DO(VECTORS(3 * ROW_PADDING)); break;                      \
        case 4: DO(VECTORS(4 * ROW_PADDING)); break;                      \
        default: DO(VECTORS(5 * ROW_PADDING));                            \
        }

static TARGET int NAMED(list_hits)(const uint64_t *index, int dimensions, int bins, int words,
                                   const uint8_t *cell, int32_t *tiles)
{
    enum { GROUP = WORD_PADDING * sizeof(uint64_t) / sizeof(Words) };
    int count = 0;
    for (int word = 0; word < words; word += WORD_PADDING) {
        union { Words parts[GROUP]; uint8_t bytes[WORD_PADDING * 8]; } hits;
        memset(&hits, 0xFF, sizeof hits);
        for (int dimension = 0; dimension < dimensions; dimension++) {
            const uint64_t *set = index + (size_t)(dimension * bins + cell[dimension]) * words;
            UNROLLED for (int part = 0; part < GROUP; part++)
                hits.parts[part] &= ((const Words *)(set + word))[part];
        }
        /* Writing eight places and keeping some avoids a branch that cannot be predicted. */
        EightTiles first = (EightTiles){0} + word * 64;
        UNROLLED for (int byte = 0; byte < WORD_PADDING * 8; byte++, first += 8) {
            uint8_t bits = hits.bytes[byte];
            *(EightTiles *)(tiles + count) = first + bit_places[bits];
            count += bit_counts[bits];
        }
    }
    return count;
}

INLINED void NAMED(sum_strip)(const float *rows, int width, const int32_t *tiles, int count,
                              float *total, const int vectors)
{
    Lanes sums[VECTORS(5 * ROW_PADDING)] = {0};
    for (int hit = 0; hit < count; hit++) {
        const Lanes *row = (const Lanes *)(rows + (size_t)tiles[hit] * width);
        UNROLLED for (int v = 0; v < vectors; v++) sums[v] = ADD(sums[v], row[v]);
    }
    UNROLLED for (int v = 0; v < vectors; v++) ((Lanes *)total)[v] = sums[v];
}

static TARGET void NAMED(sum_rows)(const float *rows, int width, const int32_t *tiles, int count,
                                   float *total)
{
#define SUM(vectors) NAMED(sum_strip)(rows + column, width, tiles, count, total + column, vectors)
    FOR_EACH_STRIP(width, SUM)
}

INLINED void NAMED(add_to_strip)(float *rows, int width, const int32_t *tiles, int count,
                                 const float *change, const int vectors)
{
    Lanes changes[VECTORS(5 * ROW_PADDING)];
    UNROLLED for (int v = 0; v < vectors; v++) changes[v] = ((const Lanes *)change)[v];
    for (int hit = 0; hit < count; hit++) {
        Lanes *row = (Lanes *)(rows + (size_t)tiles[hit] * width);
        UNROLLED for (int v = 0; v < vectors; v++) row[v] = ADD(row[v], changes[v]);
    }
}

static TARGET void NAMED(add_to_rows)(float *rows, int width, const int32_t *tiles, int count,
                                      const float *change)
{
#define ADD_TO(vectors) \
    NAMED(add_to_strip)(rows + column, width, tiles, count, change + column, vectors)
    FOR_EACH_STRIP(width, ADD_TO)
}

static TARGET void NAMED(blend)(float *average, const float *weights, int count, float rate)
{
    const Lanes grain = (Lanes){0} + WEIGHT_GRAIN;
    for (int v = 0; v < VECTORS(count); v++) {
        Lanes old = ((Lanes *)average)[v];
        Lanes change = SCALE(SUBTRACT(((const Lanes *)weights)[v], old), rate);
        ((Lanes *)average)[v] = ADD(old, SUBTRACT(ADD(change, grain), grain));
    }
}

#include "kernel_sweeps.h"
#include "kernel_bumps.h"

static const Kernels NAMED(kernels) = {
    SET_NAME, NAMED(list_hits), NAMED(sum_rows), NAMED(add_to_rows), NAMED(find_bumps),
    NAMED(mix_rows), NAMED(spread_to_rows), NAMED(ripple), NAMED(blend), NAMED(weigh_groups),
    NAMED(sweep_groups),
};

#undef NAMED
#undef TARGET
#undef LANE_COUNT
#undef SET_NAME
