"""Layouts in which a tile is a region of states, and holds a row of weights over actions.

A row has weights for each action dimension, then one for the product of each pair of dimensions.
Rows add as vectors, so one pass over the tiles gives Q for every action.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint8_t, uint64_t

from gibbsarm.controller.learning.covers cimport Cover
from gibbsarm.controller.learning.kernels cimport (
    MAX_ACTION_BINS,
    ROW_PADDING,
    SPARE_GUMBELS,
    draw_gumbels,
    weight_change,
)
from gibbsarm.controller.learning.qfunction cimport GUMBEL_QUANTILES

import numpy as np

from gibbsarm.controller.learning.covers import aligned_floats, padded

# How much of an update to a table goes to curvature; slope counts as 1.
CURVE_SHARE = 0.3
# Keeps two nearly equal actions from being prised apart by the noise between them.
cdef double LEAST_CONTRAST = 0.3
cdef float MEAN_SQUARE = 1.0 / 3.0  # of a uniformly random action


def bin_likeness(levels, smoothing, state_share):
    """How far an update at one bin (row) moves each bin (column) of the same dimension."""
    curve = levels * levels - 1.0 / 3.0
    smooth = levels[:, None] * levels + CURVE_SHARE * curve[:, None] * curve
    alone = np.eye(len(levels))
    return state_share + smoothing * smooth + (1.0 - smoothing) * alone


cdef inline int best_bin(const float* scores, int count, int current) noexcept nogil:
    """Ties keep the current bin, so an untrained arm stays still."""
    cdef float top = scores[current]
    cdef int candidate
    for candidate in range(count):
        current = candidate if scores[candidate] > top else current
        top = scores[candidate] if scores[candidate] > top else top
    return current


cdef inline int bin_below(float level, int bins, double* beyond) noexcept nogil:
    """Actions between two bins are interpolated: `beyond` is the upper one's share."""
    cdef double place = (level + 1.0) * 0.5 * (bins - 1)
    cdef int below = min(<int>place, bins - 2)
    beyond[0] = place - below
    return below


cdef inline double with_pairs(
    double total, const float* pairs, const float* action, int dimension
) noexcept nogil:
    """Add the products of this dimension with each before it."""
    cdef int other
    pairs += dimension * (dimension - 1) // 2
    for other in range(dimension):
        total += pairs[other] * action[dimension] * action[other]
    return total


cdef inline void shape_pairs(TableTiles q, const float* action, float* shape) noexcept nogil:
    cdef float* pair = shape + q.first_pair
    cdef int dimension, other
    for dimension in range(q.action_dimensions):
        for other in range(dimension):
            pair[other] = q.coupling * action[dimension] * action[other]
        pair += dimension


cdef inline float pair_slope(TableTiles q, int dimension, const float* action) noexcept nogil:
    """How the other dimensions' present values tilt this one."""
    cdef const float* pairs = &q.table[0] + q.first_pair
    cdef float slope = 0.0
    cdef int other
    for other in range(dimension):
        slope += pairs[dimension * (dimension - 1) // 2 + other] * action[other]
    for other in range(dimension + 1, q.action_dimensions):
        slope += pairs[other * (other - 1) // 2 + dimension] * action[other]
    return slope


cdef class TableTiles(QFunction):
    """A row has a weight for each bin of each dimension."""

    def __init__(self, settings, Cover cover, tile_count, action_dimensions):
        self.first_pair = settings.unpaired_weights(action_dimensions)
        pair_count = action_dimensions * (action_dimensions - 1) // 2
        self.row_width = padded(self.first_pair + pair_count, ROW_PADDING)
        super().__init__(settings, cover, action_dimensions, tile_count * self.row_width)
        self.coupling, self.flat_weights = settings.coupling, self.action_bins
        levels = np.array([level for level in self.levels[:self.action_bins]])
        share = settings.state_share / action_dimensions
        self.likeness = bin_likeness(levels, settings.smoothing, share)
        self.table = aligned_floats(self.row_width)
        self.change = aligned_floats(self.row_width)
        self.other_change = aligned_floats(self.row_width)
        self.buffers += [self.likeness, self.table, self.change, self.other_change]

    cdef void focus(self, const float* place, bint averaged) noexcept nogil:
        QFunction.focus(self, place, averaged)
        self.cover.find(place)
        self.cover.sum_rows(self.focused, self.row_width, &self.table[0])

    cdef double look_up(self, const float* row, const float* action) noexcept nogil:
        cdef const float* below
        cdef double beyond, total = 0.0
        cdef int dimension, bins = self.action_bins
        for dimension in range(self.action_dimensions):
            below = row + dimension * bins + bin_below(action[dimension], bins, &beyond)
            total += below[0] * (1.0 - beyond) + below[1] * beyond
            total = with_pairs(total, row + self.first_pair, action, dimension)
        return total

    cdef void fill_shape(self, const float* action, float* shape) noexcept nogil:
        cdef double beyond
        cdef int dimension, below, level, bins = self.action_bins
        for dimension in range(self.action_dimensions):
            below = bin_below(action[dimension], bins, &beyond)
            for level in range(bins):
                shape[dimension * bins + level] = (
                    self.likeness[below, level] * (1.0 - beyond)
                    + self.likeness[below + 1, level] * beyond
                )
        shape_pairs(self, action, shape)

    cdef const float* by_bin(self) noexcept nogil:
        return &self.table[0]

    cdef double value(self, const float* action) noexcept nogil:
        return self.look_up(&self.table[0], action)

    cdef void apply(self, double scale) noexcept nogil:
        cdef float* change = &self.change[0]
        cdef int column
        for column in range(self.row_width):
            change[column] = weight_change(change[column] * scale)
        self.cover.add_to_rows(&self.weights[0], self.row_width, change)

    cdef void nudge(self, const float* action, double change) noexcept nogil:
        if self.cover.hit_count:
            self.fill_shape(action, &self.change[0])
            self.apply(change / (self.look_up(&self.change[0], action) * self.cover.overlap))

    cdef void nudge_apart(
        self, const float* action, double change, const float* other, double further
    ) noexcept nogil:
        """Change Q of every action by `change`, and of `other` by nearly `further` more."""
        if self.cover.hit_count == 0:
            return
        cdef float* shape = &self.change[0]
        cdef int column
        self.fill_shape(other, shape)
        self.fill_shape(action, &self.other_change[0])
        for column in range(self.row_width):
            shape[column] -= self.other_change[column]
        cdef double at_action = self.look_up(shape, action)
        further /= self.look_up(shape, other) - at_action + LEAST_CONTRAST
        for column in range(self.row_width):
            shape[column] *= further
        for column in range(self.flat_weights):
            shape[column] += change - at_action * further
        self.apply(1.0 / self.cover.overlap)

    cdef double width(self, uint64_t* random) noexcept nogil:
        """Exact: a row's terms are uncorrelated, so their variances add."""
        cdef const float* by_bin = self.by_bin()
        cdef int dimension, level, bins = self.action_bins
        cdef double mean, offset, variance = 0.0
        cdef double level_variance = (bins + 1.0) / (3.0 * (bins - 1.0))
        for dimension in range(self.action_dimensions):
            mean = 0.0
            for level in range(bins):
                mean += by_bin[dimension * bins + level]
            mean /= bins
            for level in range(bins):
                offset = by_bin[dimension * bins + level] - mean
                variance += offset * offset / bins
        for level in range(self.first_pair, self.row_width):
            offset = self.table[level] * level_variance
            variance += offset * offset
        return sqrt(variance)

    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil:
        cdef float scores[MAX_ACTION_BINS]
        cdef float gumbels[MAX_ACTION_BINS + SPARE_GUMBELS]
        cdef const float* by_bin = self.by_bin()
        cdef const float* own
        cdef float* action = &self.change[0]
        cdef float slope, gain, best_gain, present
        cdef int dimension, level, drawn, bins = self.action_bins
        self.fill_levels(action_bins, action)
        cdef double value = self.value(action), largest = -INFINITY
        for _ in range(sweeps):
            for dimension in range(self.action_dimensions):
                own = by_bin + dimension * bins
                slope = pair_slope(self, dimension, action)
                present = own[action_bins[dimension]] + slope * action[dimension]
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
                action_bins[dimension], action[dimension] = drawn, self.levels[drawn]
        return largest


@cython.final
cdef class CurveTiles(TableTiles):
    """A row has the state's value, then a slope and a curvature for each dimension."""

    cdef float state_share
    cdef float[::1] tabulated

    def __init__(self, settings, cover, tile_count, action_dimensions):
        super().__init__(settings, cover, tile_count, action_dimensions)
        self.state_share, self.flat_weights = settings.state_share, 1
        self.tabulated = aligned_floats(action_dimensions * self.action_bins)
        self.buffers.append(self.tabulated)

    cdef double look_up(self, const float* row, const float* action) noexcept nogil:
        cdef double total = row[0]
        cdef float level
        cdef int dimension
        for dimension in range(self.action_dimensions):
            level = action[dimension]
            total += row[1 + 2 * dimension] * level
            total += row[2 + 2 * dimension] * (level * level - MEAN_SQUARE)
            total = with_pairs(total, row + self.first_pair, action, dimension)
        return total

    cdef void fill_shape(self, const float* action, float* shape) noexcept nogil:
        cdef int dimension
        shape[0] = self.state_share
        for dimension in range(self.action_dimensions):
            shape[1 + 2 * dimension] = action[dimension]
            shape[2 + 2 * dimension] = action[dimension] * action[dimension] - MEAN_SQUARE
        shape_pairs(self, action, shape)

    cdef const float* by_bin(self) noexcept nogil:
        cdef float* own = &self.tabulated[0]
        cdef float slope, curvature
        cdef int dimension, level
        for dimension in range(self.action_dimensions):
            slope, curvature = self.table[1 + 2 * dimension], self.table[2 + 2 * dimension]
            for level in range(self.action_bins):
                own[level] = (slope + curvature * self.levels[level]) * self.levels[level]
            own += self.action_bins
        return &self.tabulated[0]

    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil:
        """A greedy one needs no table: the best bin is the nearest to a parabola's top."""
        if noise > 0.0:
            return TableTiles.sweep(self, action_bins, sweeps, noise, lean, random)
        cdef float* action = &self.change[0]
        cdef float slope, curvature, top
        cdef int dimension
        self.fill_levels(action_bins, action)
        for _ in range(sweeps):
            for dimension in range(self.action_dimensions):
                slope = self.table[1 + 2 * dimension] + pair_slope(self, dimension, action)
                slope, curvature = slope + lean[dimension], self.table[2 + 2 * dimension]
                if curvature < 0 and abs(slope) < -2 * curvature:
                    top = slope / (-2 * curvature)
                else:
                    top = action[dimension] if slope == 0 == curvature else 1 if slope > 0 else -1
                action_bins[dimension] = <int>((top + 1) * 0.5 * (self.action_bins - 1) + 0.5)
                action[dimension] = self.levels[action_bins[dimension]]
        return self.look_up(&self.table[0], action)
