"""What the layouts of tiles share: the weights and the noise for sampling."""

from libc.string cimport memset

from gibbsarm.controller.learning.kernels cimport ROW_PADDING
from gibbsarm.controller.numerics cimport log

import numpy as np

from gibbsarm.controller.learning.covers import aligned_floats, padded

for quantile in range(1 << GUMBEL_BITS):
    GUMBEL_QUANTILES[quantile] = -log(-log((quantile + 0.5) / (1 << GUMBEL_BITS)))


cdef class QFunction:
    def __init__(self, settings, Cover cover, action_dimensions, weight_count):
        self.cover, self.state_dimensions = cover, cover.dimensions
        self.action_dimensions = action_dimensions
        self.action_bins = settings.action_bins
        for level in range(self.action_bins):
            self.levels[level] = (2.0 * level - (self.action_bins - 1)) / (self.action_bins - 1)
        self.no_lean = np.zeros(action_dimensions, np.float32)
        self.buffers = [*cover.buffers, self.no_lean]

        weight_count = padded(weight_count, ROW_PADDING)
        self.state = {"weights": aligned_floats(weight_count), **cover.state}
        if settings.averaging < 1.0:
            self.state["averaged"] = aligned_floats(weight_count)
        self.weights = self.state["weights"]
        self.averaged = self.state.get("averaged", self.state["weights"])

    cdef void focus(self, const float* place, bint averaged) noexcept nogil:
        self.focused = &self.averaged[0] if averaged else &self.weights[0]

    cdef void fill_levels(self, const uint8_t* action_bins, float* action) noexcept nogil:
        cdef int dimension
        for dimension in range(self.action_dimensions):
            action[dimension] = self.levels[action_bins[dimension]]

    cdef double best(self, uint8_t* action_bins, int sweeps) noexcept nogil:
        memset(action_bins, self.action_bins // 2, self.action_dimensions)
        return self.sweep(action_bins, sweeps, 0.0, &self.no_lean[0], NULL)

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
