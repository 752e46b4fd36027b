/* Finds the smooth tiles that contain a point. kernel_loops.h includes this.
 *
 * 32-bit NEON flushes denormal numbers, but any here is lost in a sum with 1.
 */

/* Add to `tiles` those of a band, from `first` on, whose depth is above 0. Returns how many. */
INLINED int NAMED(list_inside)(const Lanes *depths, int first, int32_t *tiles)
{
#if LANE_COUNT == 16
    const __mmask16 inside = _mm512_cmp_ps_mask(depths[0], (Lanes){0}, _CMP_GT_OQ);
    const Ints band = *(const Ints *)bin_numbers + first;
    *(Ints *)tiles = (Ints)_mm512_maskz_compress_epi32(inside, (__m512i)band);
    return __builtin_popcount(inside);
#else
    unsigned inside = 0;
#if defined(__aarch64__)
    /* Narrowed to a byte a lane, the whole band takes one test and two sums. */
    const int16x8_t low = vqmovn_high_s32(vqmovn_s32((Ints)depths[0]), (Ints)depths[1]);
    const int16x8_t high = vqmovn_high_s32(vqmovn_s32((Ints)depths[2]), (Ints)depths[3]);
    const uint8x16_t bits = vcgtzq_s8(vqmovn_high_s16(vqmovn_s16(low), high))
        & (uint8x16_t){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    inside = vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
#else
    UNROLLED for (int v = 0; v < VECTORS(BAND); v++) {
#if LANE_COUNT == 8
        inside |= _mm256_movemask_ps((Lanes)(depths[v] > 0)) << 8 * v;
#elif defined(__SSE__)
        inside |= _mm_movemask_ps((Lanes)(depths[v] > 0)) << 4 * v;
#else
        const Ints bits = ((Ints)depths[v] > 0) & (Ints){1, 2, 4, 8};
        inside |= (bits[0] | bits[1] | bits[2] | bits[3]) << 4 * v;
#endif
    }
#endif
    const int count = bit_counts[inside & 255];
    *(EightTiles *)tiles = bit_places[inside & 255] + first;
    *(EightTiles *)(tiles + count) = bit_places[inside >> 8] + (first + 8);
    return count + bit_counts[inside >> 8];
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
        UNROLLED for (int v = 0; v < PARTS; v++) {
            const int at = band * PARTS + v;
            Lanes depth = NAMED(larger)(depths[v], (Lanes){0}), share = MULTIPLY(depth, depth);
            Lanes step = MULTIPLY(share, ((const Lanes *)bands.gains)[at]);
            ((Lanes *)bands.shares)[at] = share;
            ((Lanes *)bands.steps)[at] = step;
            totals[v] = ADD(totals[v], share);
            overlaps[v] = ADD(overlaps[v], MULTIPLY(share, step));
        }
        count += NAMED(list_inside)(depths, band * BAND, tiles + count);
    }
    given->total = NAMED(sum_band)(totals);
    given->overlap = NAMED(sum_band)(overlaps);
    return count;
}
