/* The loops over rows of weights, and over the world model's waves. kernel_loops.h includes this.
 *
 * A weight times a share may be denormal, so those products use plain operators, which 32-bit ARM
 * keeps off NEON.
 */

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
