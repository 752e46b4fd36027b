/* SplitMix64 (Steele, Lea and Flood, 2014). It is in C so that the kernels can use it too. */
#ifndef GIBBSARM_RANDOM_BITS_H
#define GIBBSARM_RANDOM_BITS_H

#include <stdint.h>

static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
}

#endif
