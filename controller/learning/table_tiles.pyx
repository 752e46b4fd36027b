"""The default layout: each tile is a box of states, and holds a table over actions.

A table has a weight for each bin of each action dimension, then one for the product of each pair
of dimensions. Tables add as vectors, so one pass over the tiles gives Q for every action.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint8_t, uint64_t

from gibbsarm.controller.learning.kernels cimport (
    KERNELS,
    MAX_ACTION_BINS,
    ROW_PADDING,
    SPARE_GUMBELS,
    draw_gumbels,
    weight_change,
)
from gibbsarm.controller.learning.qfunction cimport GUMBEL_QUANTILES, QFunction

import numpy as np

from gibbsarm.controller.learning.qfunction import aligned_floats, padded

# How much of an update goes to the state's value, and to curvature; slope counts as 1.
STATE_SHARE = 2.0
CURVE_SHARE = 0.3


def bin_likeness(levels, smoothing, action_dimensions):
    """How far an update at one bin (row) moves each bin (column) of the same dimension."""
    curve = levels * levels - 1.0 / 3.0
    smooth = levels[:, None] * levels + CURVE_SHARE * curve[:, None] * curve
    alone = np.eye(len(levels))
    return STATE_SHARE / action_dimensions + smoothing * smooth + (1.0 - smoothing) * alone


cdef inline int best_bin(const float* scores, int count, int current) noexcept nogil:
    """Ties keep the current bin, so an untrained arm stays still."""
    cdef float top = scores[current]
    cdef int candidate
    for candidate in range(count):
        current = candidate if scores[candidate] > top else current
        top = scores[candidate] if scores[candidate] > top else top
    return current


@cython.final
cdef class TableTiles(QFunction):
    cdef int row_width, first_pair
    cdef double coupling
    cdef double[:, ::1] likeness
    cdef float[::1] table, change

    def __init__(self, settings, tiles, state_dimensions, action_dimensions):
        self.first_pair = action_dimensions * settings.action_bins
        pair_count = action_dimensions * (action_dimensions - 1) // 2
        self.row_width = padded(self.first_pair + pair_count, ROW_PADDING)
        super().__init__(settings, tiles, state_dimensions, action_dimensions, self.row_width)
        self.coupling = settings.coupling
        levels = np.array([level for level in self.levels[:self.action_bins]])
        self.likeness = bin_likeness(levels, settings.smoothing, action_dimensions)
        self.table = aligned_floats(self.row_width)
        self.change = aligned_floats(self.row_width)
        self.buffers += [self.likeness, self.table, self.change]

    cdef void focus(self, const uint8_t* state_bins, bint averaged) noexcept nogil:
        QFunction.focus(self, state_bins, averaged)
        self.list_hits(state_bins)
        KERNELS.sum_rows(
            self.focused, self.row_width, &self.hits[0], self.hit_count, &self.table[0]
        )

    cdef inline int bin_below(self, float level, double* beyond) noexcept nogil:
        """Actions between two bins are interpolated: `beyond` is the upper one's share."""
        cdef double place = (level + 1.0) * 0.5 * (self.action_bins - 1)
        cdef int below = min(<int>place, self.action_bins - 2)
        beyond[0] = place - below
        return below

    cdef double look_up(self, const float* table, const float* action) noexcept nogil:
        cdef const float* pair = table + self.first_pair
        cdef const float* below
        cdef double beyond, total = 0.0
        cdef int dimension, other
        for dimension in range(self.action_dimensions):
            below = table + dimension * self.action_bins
            below += self.bin_below(action[dimension], &beyond)
            total += below[0] * (1.0 - beyond) + below[1] * beyond
            for other in range(dimension):
                total += pair[other] * action[dimension] * action[other]
            pair += dimension
        return total

    cdef double value(self, const float* action) noexcept nogil:
        return self.look_up(&self.table[0], action)

    cdef void nudge(self, const float* action, double change) noexcept nogil:
        if self.hit_count == 0:
            return
        cdef float* shape = &self.change[0]
        cdef float* pair = shape + self.first_pair
        cdef double beyond
        cdef int dimension, other, below, level
        for dimension in range(self.action_dimensions):
            below = self.bin_below(action[dimension], &beyond)
            for level in range(self.action_bins):
                shape[dimension * self.action_bins + level] = (
                    self.likeness[below, level] * (1.0 - beyond)
                    + self.likeness[below + 1, level] * beyond
                )
            for other in range(dimension):
                pair[other] = self.coupling * action[dimension] * action[other]
            pair += dimension
        change /= self.look_up(shape, action) * self.hit_count
        for level in range(self.row_width):
            shape[level] = weight_change(shape[level] * change)
        KERNELS.add_to_rows(&self.weights[0], self.row_width, &self.hits[0], self.hit_count, shape)

    cdef double width(self, uint64_t* random) noexcept nogil:
        """Exact: the table's terms are uncorrelated, so their variances add."""
        cdef int dimension, level, bins = self.action_bins
        cdef double mean, offset, variance = 0.0
        cdef double level_variance = (bins + 1.0) / (3.0 * (bins - 1.0))
        for dimension in range(self.action_dimensions):
            mean = 0.0
            for level in range(bins):
                mean += self.table[dimension * bins + level]
            for level in range(bins):
                offset = self.table[dimension * bins + level] - mean / bins
                variance += offset * offset / bins
        for level in range(self.first_pair, self.row_width):
            offset = self.table[level] * level_variance
            variance += offset * offset
        return sqrt(variance)

    cdef inline float pair_slope(self, int dimension, const uint8_t* action_bins) noexcept nogil:
        """How the other dimensions' present values tilt this one."""
        cdef const float* pairs = &self.table[0] + self.first_pair
        cdef float slope = 0.0
        cdef int other
        for other in range(dimension):
            slope += (
                pairs[dimension * (dimension - 1) // 2 + other] * self.levels[action_bins[other]]
            )
        for other in range(dimension + 1, self.action_dimensions):
            slope += pairs[other * (other - 1) // 2 + dimension] * self.levels[action_bins[other]]
        return slope

    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil:
        cdef float scores[MAX_ACTION_BINS]
        cdef float gumbels[MAX_ACTION_BINS + SPARE_GUMBELS]
        cdef const float* own
        cdef float slope, gain, best_gain, present
        cdef int dimension, level, drawn, bins = self.action_bins
        for dimension in range(self.action_dimensions):
            self.change[dimension] = self.levels[action_bins[dimension]]
        cdef double value = self.value(&self.change[0]), largest = -INFINITY
        for _ in range(sweeps):
            for dimension in range(self.action_dimensions):
                own = &self.table[dimension * bins]
                slope = self.pair_slope(dimension, action_bins)
                present = own[action_bins[dimension]] + slope * self.levels[action_bins[dimension]]
                best_gain = 0.0
                for level in range(bins):
                    gain = own[level] + slope * self.levels[level] - present
                    best_gain = max(best_gain, gain)
                    scores[level] = gain + lean[dimension] * self.levels[level]
                largest = max(largest, value + best_gain)
                if noise > 0.0:
                    draw_gumbels(gumbels, bins, GUMBEL_QUANTILES, random)
                    for level in range(bins):
                        scores[level] += noise * gumbels[level]
                drawn = best_bin(scores, bins, action_bins[dimension])
                value += own[drawn] + slope * self.levels[drawn] - present
                action_bins[dimension] = drawn
        return largest
