/* The loops of smooth tiles and of the world model. kernel_loops.h includes this.
 *
 * A weight times a share may be denormal, so those products use plain operators, which 32-bit ARM
 * keeps off NEON. In `find_bumps` any denormal is lost in a sum with 1.
 */

/* A bit for each lane that is above 0. */
INLINED int NAMED(positive_lanes)(Lanes a)
{
#if LANE_COUNT == 8
    return _mm256_movemask_ps((Lanes)(a > 0));
#elif defined(__SSE__)
    return _mm_movemask_ps((Lanes)(a > 0));
#else
    Ints bits = ((Ints)a > 0) & (Ints){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

INLINED float NAMED(sum_band)(const Lanes *band)
{
    float parts[4] = {0};
    UNROLLED for (int lane = 0; lane < BAND; lane++)
        parts[lane % 4] += band[lane / LANE_COUNT][lane % LANE_COUNT];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

static TARGET int NAMED(find_bumps)(Bands *given, const float *point, int32_t *tiles)
{
    enum { PARTS = VECTORS(BAND) };
    const Bands bands = *given; /* a copy, which no store can be taken to change */
    const int32_t *dimension = bands.dimensions;
    const Lanes *cut = (const Lanes *)bands.cuts;
    Lanes totals[PARTS] = {0}, overlaps[PARTS] = {0};
    EightTiles first = {0};
    int count = 0;
    for (int band = 0; band < bands.bands; band++) {
        Lanes depths[PARTS];
        UNROLLED for (int v = 0; v < PARTS; v++) depths[v] = ALL_LANES(1.0f);
        for (int left = bands.orders[band]; left; left--, cut += 2 * PARTS) {
            const Lanes here = ALL_LANES(point[*dimension++]);
            UNROLLED for (int v = 0; v < PARTS; v++) {
                Lanes radii = MULTIPLY(SUBTRACT(here, cut[v]), cut[PARTS + v]);
                depths[v] = SUBTRACT(depths[v], MULTIPLY(radii, radii));
            }
        }
        unsigned inside = 0;
        UNROLLED for (int v = 0; v < PARTS; v++) {
            const int at = band * PARTS + v;
            Lanes depth = NAMED(larger)(depths[v], (Lanes){0}), share = MULTIPLY(depth, depth);
            Lanes step = MULTIPLY(share, ((const Lanes *)bands.gains)[at]);
            ((Lanes *)bands.shares)[at] = share;
            ((Lanes *)bands.steps)[at] = step;
            totals[v] = ADD(totals[v], share);
            overlaps[v] = ADD(overlaps[v], MULTIPLY(share, step));
            inside |= NAMED(positive_lanes)(depths[v]) << v * LANE_COUNT;
        }
        UNROLLED for (int byte = 0; byte < BAND / 8; byte++, first += 8, inside >>= 8) {
            *(EightTiles *)(tiles + count) = first + bit_places[inside & 255];
            count += bit_counts[inside & 255];
        }
    }
    given->total = NAMED(sum_band)(totals);
    given->overlap = NAMED(sum_band)(overlaps);
    return count;
}

/* A narrow strip takes alternate rows into separate sums, so that additions need not queue. */
INLINED void NAMED(mix_strip)(const float *rows, int width, const int32_t *tiles, int count,
                              const float *shares, float *total, const int vectors)
{
    const int ways = vectors * LANE_COUNT <= 2 * ROW_PADDING ? 4 : 1;
    Lanes sums[4][VECTORS(5 * ROW_PADDING)] = {0};
#define MIX_IN(way, tile)                             \
    UNROLLED for (int v = 0; v < vectors; v++)        \
        sums[way][v] += ((const Lanes *)(rows + (size_t)(tile) * width))[v] * shares[tile]
    int hit = 0;
    for (; hit + ways <= count; hit += ways)
        UNROLLED for (int way = 0; way < ways; way++) MIX_IN(way, tiles[hit + way]);
    for (; hit < count; hit++)
        MIX_IN(0, tiles[hit]);
    UNROLLED for (int v = 0; v < vectors; v++) {
        UNROLLED for (int way = 1; way < ways; way++) sums[0][v] += sums[way][v];
        ((Lanes *)total)[v] = sums[0][v];
    }
}

static TARGET void NAMED(mix_rows)(const float *rows, int width, const int32_t *tiles, int count,
                                   const float *shares, float *total)
{
#define MIX(vectors) \
    NAMED(mix_strip)(rows + column, width, tiles, count, shares, total + column, vectors)
    FOR_EACH_STRIP(width, MIX)
}

INLINED void NAMED(spread_to_strip)(float *rows, int width, const int32_t *tiles, int count,
                                    const float *shares, const float *change, const int vectors)
{
    Lanes changes[VECTORS(5 * ROW_PADDING)];
    UNROLLED for (int v = 0; v < vectors; v++) changes[v] = ((const Lanes *)change)[v];
    for (int hit = 0; hit < count; hit++) {
        Lanes *row = (Lanes *)(rows + (size_t)tiles[hit] * width);
        const float share = shares[tiles[hit]];
        UNROLLED for (int v = 0; v < vectors; v++) row[v] += changes[v] * share;
    }
}

static TARGET void NAMED(spread_to_rows)(float *rows, int width, const int32_t *tiles, int count,
                                         const float *shares, const float *change)
{
#define SPREAD(vectors) \
    NAMED(spread_to_strip)(rows + column, width, tiles, count, shares, change + column, vectors)
    FOR_EACH_STRIP(width, SPREAD)
}

static TARGET void NAMED(ripple)(float *turns, int count)
{
    const float rounding = 0x1.8p23f; /* adding this drops a float's fraction */
    for (int v = 0; v < VECTORS(count); v++) {
        Lanes turn = ((Lanes *)turns)[v], rest = turn - ((turn + rounding) - rounding);
        Lanes zigzag = 1.0f - (Lanes)((Ints)rest & INT32_MAX) * 4.0f, square = zigzag * zigzag;
        ((Lanes *)turns)[v] = zigzag * (1.5706f - square * (0.6432f - square * 0.0727f));
    }
}
