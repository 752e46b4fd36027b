"""What the two layouts of tiles share: the index, the weights and the noise for sampling."""

from gibbsarm.controller.learning.kernels cimport KERNELS, ROW_PADDING, WORD_PADDING
from gibbsarm.controller.numerics cimport log

import numpy as np

for quantile in range(1 << GUMBEL_BITS):
    GUMBEL_QUANTILES[quantile] = -log(-log((quantile + 0.5) / (1 << GUMBEL_BITS)))


def padded(count, multiple):
    return (count + multiple - 1) // multiple * multiple


def aligned_floats(count):
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start:start + count]


cdef class QFunction:
    def __init__(self, settings, tiles, state_dimensions, action_dimensions, weights_per_tile):
        self.state_dimensions = state_dimensions
        self.action_dimensions = action_dimensions
        self.action_bins = settings.action_bins
        for level in range(self.action_bins):
            self.levels[level] = (2.0 * level - (self.action_bins - 1)) / (self.action_bins - 1)
        words = padded(len(tiles.first), 64 * WORD_PADDING) // 64
        bins = settings.state_bins
        if tiles.first.shape[1] > state_dimensions:
            bins = max(bins, settings.action_bins)
        self.index = tiles.index(bins, words)
        self.hits = np.zeros(words * 64 + 8, np.int32)
        self.buffers = [self.index, self.hits]

        weight_count = padded(len(tiles.first) * weights_per_tile, ROW_PADDING)
        self.state = {"weights": aligned_floats(weight_count)}
        if settings.averaging < 1.0:
            self.state["averaged"] = aligned_floats(weight_count)
        self.weights = self.state["weights"]
        self.averaged = self.state.get("averaged", self.state["weights"])

    cdef void list_hits(self, const uint8_t* cell) noexcept nogil:
        self.hit_count = KERNELS.list_hits(
            &self.index[0, 0, 0],
            self.index.shape[0],
            self.index.shape[1],
            self.index.shape[2],
            cell,
            &self.hits[0],
        )

    cdef void focus(self, const uint8_t* state_bins, bint averaged) noexcept nogil:
        self.focused = &self.averaged[0] if averaged else &self.weights[0]

    cdef double value(self, const float* action) noexcept nogil:
        pass

    cdef void nudge(self, const float* action, double change) noexcept nogil:
        pass

    cdef double width(self, uint64_t* random) noexcept nogil:
        pass

    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil:
        pass
