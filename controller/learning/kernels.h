/* Every vector loop of the learner. kernel_sets.h builds them for each instruction set.
 *
 * Each lane sums in the same order in every build, and lanes mix only in a maximum, so all builds
 * give the same bits. 32-bit NEON flushes denormal numbers to zero where others do not, so weights
 * and their changes stay multiples of 2^-104 (see WEIGHT_GRAIN) and no denormal ever arises.
 */
#ifndef GIBBSARM_KERNELS_H
#define GIBBSARM_KERNELS_H

#include <stdint.h>

#include "gibbsarm/controller/random_bits.h"

/* Rows are padded to ROW_PADDING floats, and sets of tiles to WORD_PADDING words. */
enum { ROW_PADDING = 8, WORD_PADDING = 4 };

/* Adding this and taking it away again rounds a tiny float to a multiple of 2^-104. */
#define WEIGHT_GRAIN 0x1p-80f

enum { MAX_ACTION_BINS = 64, ZERO_SLOT = 64 };

/* With Gumbel noise added, the best bin is a Boltzmann draw, and no exponential can overflow. Each
 * random number picks five quantiles, so up to SPARE_GUMBELS more than `count` are written. */
enum { GUMBEL_BITS = 12, SPARE_GUMBELS = 4 };

static inline void draw_gumbels(float *gumbels, int count, const float *quantiles, uint64_t *random)
{
    for (const float *end = gumbels + count; gumbels < end; gumbels += 5) {
        uint64_t bits = random_bits(random);
        _Pragma("GCC unroll 5") for (int part = 0; part < 5; part++)
            gumbels[part] = quantiles[bits >> part * GUMBEL_BITS & ((1 << GUMBEL_BITS) - 1)];
    }
}

/* Plain tiles, as Gibbs sweeps in one state see them. Each action dimension has a group: the tiles
 * that cut it, and so the only ones that change when it is redrawn. A group's tiles are numbered
 * by slots, and sets of them are `words` words of bits. */
typedef struct {
    int dimensions, bins, words;
    int width;                  /* bins, padded to 2 * ROW_PADDING */
    uint64_t *in_state;         /* [group][word]: the tiles that contain the state */
    /* [group][word][dimension][bin], with dimensions counted on from the group's own. */
    const uint64_t *in_bin;
    const uint64_t *cut_others; /* [group][word]: the tiles that cut another action dimension, */
    const uint64_t *cut_last;   /* and those that cut the one before */
    uint64_t *late;             /* [group][word]: scratch */
    const int32_t *tiles;       /* [group][word][slot] */
    /* [group][word][slot][2][width]. The second half is 1 at the bins that the tile covers, and
     * the first is that times its weight. Each word has one more slot, ZERO_SLOT, of zeros. */
    float *rows;
    float *settled;             /* [group][2][width]: the sum of the rows that cut no other */
    const float *levels;        /* [width]: the action that each bin stands for */
    const float *padding;       /* [width]: 0, and far below any Q past the last bin */
} Groups;

/* A run of Gibbs sweeps. */
typedef struct {
    uint8_t *draws;             /* the action, and room for another */
    float total, count;         /* the summed weight and the number of the tiles that it hits */
    float origin;               /* near Q, and taken off scores to keep them precise */
    /* A bin wins by Q + noise * Gumbel noise + lean[dimension] * levels[bin]. */
    float noise;
    const float *lean, *gumbel_quantiles;
    uint64_t *random;           /* unused if there is no noise */
} Chain;

/* Smooth tiles come in bands that cut the same dimensions, so that a band is worked as vectors. */
enum { BAND = 16 };

typedef struct {
    int bands;
    const uint8_t *orders;      /* [band]: how many cuts it has */
    const int32_t *dimensions;  /* [cut], band after band */
    const float *cuts;          /* [cut][2][BAND]: the centres, then 1 over the radii */
    const float *gains;         /* [tile]: how readily it learns */
    /* What `find_bumps` fills in. A share is 1 at a tile's centre, and 0 from its edge on. */
    float *shares, *steps;      /* [tile]: its share, and that times its gain */
    float total, overlap;       /* the sums of shares, and of shares times steps */
} Bands;

typedef struct {
    const char *name;
    /* List the tiles that contain `cell`. `tiles` needs room for words * 64 + 8. */
    int (*list_hits)(const uint64_t *index, int dimensions, int bins, int words,
                     const uint8_t *cell, int32_t *tiles);
    void (*sum_rows)(const float *rows, int width, const int32_t *tiles, int count, float *total);
    void (*add_to_rows)(float *rows, int width, const int32_t *tiles, int count,
                        const float *change);
    /* List the smooth tiles that contain `point`. `tiles` needs room for all. */
    int (*find_bumps)(Bands *bands, const float *point, int32_t *tiles);
    /* Like `sum_rows` and `add_to_rows`, but each row counts for `shares[tile]`. */
    void (*mix_rows)(const float *rows, int width, const int32_t *tiles, int count,
                     const float *shares, float *total);
    void (*spread_to_rows)(float *rows, int width, const int32_t *tiles, int count,
                           const float *shares, const float *change);
    /* Replace each number by a smooth wave of it, of period 1 and close to a cosine. */
    void (*ripple)(float *turns, int count);
    /* Move `average` toward `weights` by `rate`. */
    void (*blend)(float *average, const float *weights, int count, float rate);
    /* Fill in the rows of `in_state`, and move from it to `settled` those that cut no other. */
    void (*weigh_groups)(const Groups *groups, const float *weights);
    /* Redraw each dimension in turn, `sweeps` times. Returns the largest Q met. */
    float (*sweep_groups)(const Groups *groups, const Chain *chain, int sweeps);
} Kernels;

#endif
