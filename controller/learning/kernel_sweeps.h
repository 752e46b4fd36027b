/* The Gibbs sweep over plain tiles, with one lane for each bin. kernel_loops.h includes this.
 *
 * Each draw must wait for the one before, so what counts is how little is left to do once that
 * one is known. Most of a group's tiles do not cut the dimension drawn last: they are added up
 * early, while it is still being drawn. Nothing branches on which tiles are hit or which bin wins.
 */

#define Tally NAMED(Tally)

/* For each bin, the summed weight and the number of some tiles. */
typedef struct {
    Lanes sums[VECTORS(MAX_ACTION_BINS)], counts[VECTORS(MAX_ACTION_BINS)];
} Tally;

#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (int v = 0; v < VECTORS(width); v++)
/* Rows are padded the same for every instruction set, but only `width` lanes need be worked on. */
#define STRIDE ((width + 2 * ROW_PADDING - 1) & -(2 * ROW_PADDING))

/* The largest lane, in every lane. */
INLINED Lanes NAMED(largest)(Lanes a)
{
#if LANE_COUNT == 8
    a = NAMED(larger)(a, (Lanes){a[1], a[0], a[3], a[2], a[5], a[4], a[7], a[6]});
    a = NAMED(larger)(a, (Lanes){a[2], a[3], a[0], a[1], a[6], a[7], a[4], a[5]});
    return NAMED(larger)(a, (Lanes){a[4], a[5], a[6], a[7], a[0], a[1], a[2], a[3]});
#else
    a = NAMED(larger)(a, (Lanes){a[1], a[0], a[3], a[2]});
    return NAMED(larger)(a, (Lanes){a[2], a[3], a[0], a[1]});
#endif
}

/* The row of the lowest slot in the set, or the row of zeros if the set is empty. */
INLINED const float *NAMED(first_row)(const float *rows, uint64_t slots, const int width)
{
#if LANE_COUNT == 8
    return rows + _tzcnt_u64(slots) * 2 * STRIDE;
#else
    return rows + (size_t)(slots ? __builtin_ctzll(slots) : ZERO_SLOT) * 2 * STRIDE;
#endif
}

static TARGET void NAMED(weigh_groups)(const Groups *groups, const float *weights)
{
    const int width = groups->width, counts = VECTORS(width);
    memset(groups->settled, 0, sizeof(float) * groups->dimensions * 2 * width);
    for (size_t word = 0; word < (size_t)groups->dimensions * groups->words; word++) {
        Lanes *settled = (Lanes *)(groups->settled + word / groups->words * 2 * width);
        float *rows = groups->rows + word * (ZERO_SLOT + 1) * 2 * width;
        for (uint64_t slots = groups->in_state[word]; slots; slots &= slots - 1) {
            float weight = weights[groups->tiles[word * 64 + __builtin_ctzll(slots)]];
            Lanes *row = (Lanes *)NAMED(first_row)(rows, slots, width);
            for (int v = 0; v < counts; v++)
                row[v] = SCALE(row[counts + v], weight);
        }
        uint64_t alone = groups->in_state[word] & ~groups->cut_others[word];
        for (uint64_t slots = alone; slots; slots &= slots - 1)
            for (int v = 0; v < 2 * counts; v++)
                settled[v] = ADD(settled[v], ((Lanes *)NAMED(first_row)(rows, slots, width))[v]);
        groups->in_state[word] &= ~alone;
    }
}

/* Add the tiles in `slots`, `at_once` at a time: zeros cost less than a mispredicted branch. Given
 * a `present` bin, add only how each bin differs from that one. */
INLINED void NAMED(add_tiles)(Tally *tally, const float *rows, uint64_t slots, const int at_once,
                              const int *present, const int width)
{
    do
        for (int taken = 0; taken < at_once; taken++, slots &= slots - 1) {
            const float *sums = NAMED(first_row)(rows, slots, width), *counts = sums + STRIDE;
            EACH_VECTOR(v) {
                Lanes sum = ((const Lanes *)sums)[v], count = ((const Lanes *)counts)[v];
                if (present) {
                    sum = SUBTRACT(sum, ALL_LANES(sums[*present]));
                    count = SUBTRACT(count, ALL_LANES(counts[*present]));
                }
                tally->sums[v] = ADD(tally->sums[v], sum);
                tally->counts[v] = ADD(tally->counts[v], count);
            }
        }
    while (__builtin_expect(slots != 0, 0));
}

INLINED void NAMED(store_tally)(const Tally *tally, float *sums, float *counts, const int width)
{
    EACH_VECTOR(v) {
        ((Lanes *)sums)[v] = tally->sums[v];
        ((Lanes *)counts)[v] = tally->counts[v];
    }
}

/* The best bin. Each score's lowest bits give way to a rank, so that the largest score also tells
 * whose it is. Ties go to the present bin, and then to the lowest. */
INLINED int NAMED(best_bin)(const Lanes *scores, int present, const int width)
{
    enum { LAST = MAX_ACTION_BINS - 1, RANK_BITS = 2 * MAX_ACTION_BINS - 1 };
    Lanes best = {0};
    EACH_VECTOR(v) {
        Ints bin = ((const Ints *)bin_numbers)[v];
        Ints rank = (LAST - bin) | ((bin == present) & MAX_ACTION_BINS);
        Lanes ranked = (Lanes)(((Ints)scores[v] & ~RANK_BITS) | rank);
        best = v ? NAMED(larger)(best, ranked) : ranked;
    }
    return ~((Ints)NAMED(largest)(best))[0] & LAST;
}

/* Tally the tiles that each bin of the group's dimension would hit. `draws` starts at its present
 * bin and runs through the other dimensions, but for the one just drawn, which is `last`. */
INLINED void NAMED(tally_group)(Tally *tally, const Groups *groups, int group, const uint8_t *draws,
                                int last, Lanes total, Lanes count, const int width,
                                const int words)
{
    /* At the paper's settings each of these is enough about 19 times in 20. */
    enum { EARLY_AT_ONCE = 8, LATE_AT_ONCE = 2 };
    const size_t dimensions = groups->dimensions, bins = groups->bins;
    const size_t word_rows = (ZERO_SLOT + 1) * 2 * STRIDE, first_word = (size_t)group * words;
    const int present = draws[0];
    float sums[MAX_ACTION_BINS], counts[MAX_ACTION_BINS];
    EACH_VECTOR(v) {
        tally->sums[v] = ((const Lanes *)(groups->settled + group * 2 * STRIDE))[v];
        tally->counts[v] = ((const Lanes *)(groups->settled + (group * 2 + 1) * STRIDE))[v];
    }
    for (size_t word = first_word; word < first_word + words; word++) {
        const uint64_t *in_bin = groups->in_bin + word * dimensions * bins;
        uint64_t slots = groups->in_state[word];
        for (size_t older = 1; older + 1 < dimensions; older++)
            slots &= (in_bin += bins)[draws[older]];
        groups->late[word] = slots & groups->cut_last[word];
        NAMED(add_tiles)(tally, groups->rows + word * word_rows, slots & ~groups->cut_last[word],
                         EARLY_AT_ONCE, NULL, width);
    }
    NAMED(store_tally)(tally, sums, counts, width);
    EACH_VECTOR(v) {
        tally->sums[v] = tally->sums[v] - sums[present] + total;
        tally->counts[v] = tally->counts[v] - counts[present] + count;
    }
    for (size_t word = first_word; word < first_word + words; word++) {
        uint64_t in_last = groups->in_bin[((word + 1) * dimensions - 1) * bins + last];
        NAMED(add_tiles)(tally, groups->rows + word * word_rows, groups->late[word] & in_last,
                         LATE_AT_ONCE, &present, width);
    }
}

INLINED float NAMED(sweep_at_size)(const Groups *given, const Chain *chain, int sweeps,
                                   const int width, const int words)
{
    const Groups groups = *given; /* a copy, which no store can be taken to change */
    const float noise = chain->noise, origin = chain->origin, *quantiles = chain->gumbel_quantiles;
    uint8_t *draws = chain->draws;
    uint64_t random = noise > 0 ? *chain->random : 0;
    float sums[MAX_ACTION_BINS], counts[MAX_ACTION_BINS];
    float gumbels[MAX_ACTION_BINS + SPARE_GUMBELS] = {0};
    Lanes total = ALL_LANES(chain->total), count = ALL_LANES(chain->count);
    Lanes largest = ALL_LANES(-__builtin_inff()), scores[VECTORS(MAX_ACTION_BINS)] = {0};
    Tally tally = {0};
    int last = draws[groups.dimensions - 1];
    if (noise > 0)
        draw_gumbels(gumbels, groups.bins, quantiles, &random);
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (int group = 0; group < groups.dimensions; group++) {
            EACH_VECTOR(v)
                scores[v] = ((const Lanes *)gumbels)[v] * noise
                    + ((const Lanes *)groups.levels)[v] * chain->lean[group]
                    + (((const Lanes *)groups.padding)[v] - origin);
            /* For the next draw, so that it is ready in time. */
            if (noise > 0)
                draw_gumbels(gumbels, groups.bins, quantiles, &random);
            NAMED(tally_group)(&tally, &groups, group, draws + group, last, total, count, width,
                               words);
            NAMED(store_tally)(&tally, sums, counts, width);
            EACH_VECTOR(v) {
                Lanes value = tally.sums[v] / NAMED(larger)(tally.counts[v], ALL_LANES(1.0f));
                scores[v] += value;
                largest = NAMED(larger)(largest, value + ((const Lanes *)groups.padding)[v]);
            }
            last = NAMED(best_bin)(scores, draws[group], width);
            draws[group] = draws[groups.dimensions + group] = last;
            total = ALL_LANES(sums[last]);
            count = ALL_LANES(counts[last]);
        }
    }
    if (noise > 0)
        *chain->random = random;
    return NAMED(largest)(largest)[0];
}

static TARGET float NAMED(sweep_groups)(const Groups *groups, const Chain *chain, int sweeps)
{
    /* The usual sizes get copies of their own, in which a tally stays in registers. */
    if (groups->width > 2 * ROW_PADDING)
        return NAMED(sweep_at_size)(groups, chain, sweeps, groups->width, groups->words);
    if (groups->words > 1)
        return NAMED(sweep_at_size)(groups, chain, sweeps, 2 * ROW_PADDING, groups->words);
    if (LANE_COUNT == 4 && groups->bins <= 12)
        return NAMED(sweep_at_size)(groups, chain, sweeps, 12, 1);
    return NAMED(sweep_at_size)(groups, chain, sweeps, 2 * ROW_PADDING, 1);
}
