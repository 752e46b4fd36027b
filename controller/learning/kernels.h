/* Every vector loop of the learner. kernel_sets.h builds them for each instruction set.
 *
 * Lanes never mix, and each lane sums in the same order in every build, so all builds give the
 * same bits. 32-bit NEON flushes denormal numbers to zero where others do not, so weights and
 * their changes stay multiples of 2^-104 (see WEIGHT_GRAIN) and no denormal ever arises.
 */
#ifndef GIBBSARM_KERNELS_H
#define GIBBSARM_KERNELS_H

#include <stdint.h>

/* Rows are padded to ROW_PADDING floats, and sets of tiles to WORD_PADDING words. */
enum { ROW_PADDING = 8, WORD_PADDING = 4 };

/* Adding this and taking it away again rounds a tiny float to a multiple of 2^-104. */
#define WEIGHT_GRAIN 0x1p-80f

typedef struct {
    const char *name;
    /* List the tiles that contain `cell`. `tiles` needs room for words * 64 + 8. */
    int (*list_hits)(const uint64_t *index, int dimensions, int bins, int words,
                     const uint8_t *cell, int32_t *tiles);
    void (*sum_rows)(const float *rows, int width, const int32_t *tiles, int count, float *total);
    void (*add_to_rows)(float *rows, int width, const int32_t *tiles, int count,
                        const float *change);
    /* Move `average` toward `weights` by `rate`. */
    void (*blend)(float *average, const float *weights, int count, float rate);
    /* For each bin, the summed weight and the number of the chosen tiles that cover it.
     * `width` is a multiple of 2 * ROW_PADDING. */
    void (*tally_covers)(const uint64_t *chosen, int words, const int32_t *tiles,
                         const float *weights, const float *covers, int width, float *sums,
                         float *counts);
} Kernels;

#endif
