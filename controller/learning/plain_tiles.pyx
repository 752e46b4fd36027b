"""Kimura's layout: each tile is a box of states and actions with one weight.

Q is the mean weight of the tiles that are hit, and 0 where none is.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

from gibbsarm.controller.learning.kernels cimport KERNELS, ROW_PADDING, weight_change
from gibbsarm.controller.learning.qfunction cimport (
    MAX_ACTION_BINS,
    QFunction,
    add_gumbel_noise,
    best_bin,
)
from gibbsarm.controller.numerics cimport random_below

import numpy as np

from gibbsarm.controller.learning.qfunction import aligned_floats, padded
from gibbsarm.controller.learning.tiles import Tiles

cdef enum:
    WIDTH_SAMPLES = 16


@cython.final
cdef class PlainTiles(QFunction):
    """Each action dimension has a group: the tiles that cut it, with an index of their own.

    Only those change when that dimension is redrawn, and at paper settings they fit one word.
    """

    cdef uint8_t[::1] cell  # the state's bins, then the action's
    cdef uint64_t[:, :, :, ::1] group_index  # group, dimension, bin, word
    cdef int32_t[:, ::1] group_tiles
    cdef float[:, :, ::1] group_covers  # 1 at the bins that each tile covers
    cdef uint64_t[:, ::1] group_state_hits
    cdef uint64_t[::1] group_hits

    def __init__(self, settings, tiles, state_dimensions, action_dimensions):
        super().__init__(settings, tiles, state_dimensions, action_dimensions, 1)
        first, last = tiles.first[:, state_dimensions:], tiles.last[:, state_dimensions:]
        cuts = (first > 0) | (last < self.action_bins - 1)
        slots = padded(max(cuts.sum(axis=0).max(), 1), 64)
        levels = np.arange(padded(self.action_bins, 2 * ROW_PADDING))
        index = np.zeros(
            (action_dimensions, self.index.shape[0], self.index.shape[1], slots // 64), np.uint64
        )
        members = np.zeros((action_dimensions, slots), np.int32)
        covers = aligned_floats(members.size * len(levels)).reshape(*members.shape, len(levels))
        for group in range(action_dimensions):
            own = np.flatnonzero(cuts[:, group])
            members[group, :len(own)] = own
            covers[group, :len(own)] = (
                (first[own, group, None] <= levels) & (levels <= last[own, group, None])
            )
            uncut = Tiles(tiles.first[own], tiles.last[own])
            uncut.first[:, state_dimensions + group] = 0
            uncut.last[:, state_dimensions + group] = self.action_bins - 1
            index[group] = uncut.index(self.index.shape[1], slots // 64)
        self.group_index, self.group_tiles, self.group_covers = index, members, covers
        self.group_state_hits = np.zeros((action_dimensions, slots // 64), np.uint64)
        self.group_hits = np.zeros(slots // 64, np.uint64)
        self.cell = np.zeros(state_dimensions + action_dimensions, np.uint8)
        self.buffers += [index, members, covers, self.group_state_hits, self.group_hits, self.cell]

    cdef void focus(self, const uint8_t* state_bins, bint averaged) noexcept nogil:
        QFunction.focus(self, state_bins, averaged)
        memcpy(&self.cell[0], state_bins, self.state_dimensions)

    cdef double summed_weight(self) noexcept nogil:
        """List the tiles that contain `cell`, and add up their weights."""
        cdef double total = 0.0
        cdef int hit
        self.list_hits(&self.cell[0])
        for hit in range(self.hit_count):
            total += self.focused[self.hits[hit]]
        return total

    cdef void place_action(self, const float* action) noexcept nogil:
        cdef int dimension
        for dimension in range(self.action_dimensions):
            self.cell[self.state_dimensions + dimension] = <uint8_t>(
                (action[dimension] + 1.0) * 0.5 * (self.action_bins - 1) + 0.5
            )

    cdef double mean_weight(self) noexcept nogil:
        cdef double total = self.summed_weight()
        return total / max(self.hit_count, 1)

    cdef double value(self, const float* action) noexcept nogil:
        self.place_action(action)
        return self.mean_weight()

    cdef void nudge(self, const float* action, double change) noexcept nogil:
        cdef int hit
        self.place_action(action)
        self.list_hits(&self.cell[0])
        for hit in range(self.hit_count):
            self.weights[self.hits[hit]] += weight_change(change)

    cdef double width(self, uint64_t* random) noexcept nogil:
        cdef double values[WIDTH_SAMPLES]
        cdef double mean = 0.0, variance = 0.0
        cdef int sample, dimension
        for sample in range(WIDTH_SAMPLES):
            for dimension in range(self.state_dimensions, self.cell.shape[0]):
                self.cell[dimension] = random_below(random, self.action_bins)
            values[sample] = self.mean_weight()
            mean += values[sample] / WIDTH_SAMPLES
        for sample in range(WIDTH_SAMPLES):
            variance += (values[sample] - mean) * (values[sample] - mean) / WIDTH_SAMPLES
        return sqrt(variance)

    cdef inline uint64_t group_word(
        self, int group, int word, int first_dimension, const uint8_t* bins, int count
    ) noexcept nogil:
        """The group's tiles that contain these bins of `count` consecutive dimensions."""
        cdef const uint64_t* sets = &self.group_index[group, first_dimension, 0, word]
        cdef Py_ssize_t words = self.group_index.shape[3], bin_count = self.group_index.shape[2]
        cdef uint64_t hits = ~(<uint64_t>0)
        cdef int dimension
        for dimension in range(count):
            hits &= sets[(dimension * bin_count + bins[dimension]) * words]
        return hits

    cdef inline void tally_group(
        self, int group, const uint8_t* action_bins, float* sums, float* counts
    ) noexcept nogil:
        cdef int word, words = self.group_hits.shape[0]
        for word in range(words):
            self.group_hits[word] = self.group_state_hits[group, word] & self.group_word(
                group, word, self.state_dimensions, action_bins, self.action_dimensions
            )
        KERNELS.tally_covers(
            &self.group_hits[0],
            words,
            &self.group_tiles[group, 0],
            self.focused,
            &self.group_covers[group, 0, 0],
            self.group_covers.shape[2],
            sums,
            counts,
        )

    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil:
        cdef float sums[MAX_ACTION_BINS]
        cdef float counts[MAX_ACTION_BINS]
        cdef float scores[MAX_ACTION_BINS]
        cdef int group, word, level, drawn, bins = self.action_bins
        for group in range(self.action_dimensions):
            for word in range(self.group_hits.shape[0]):
                self.group_state_hits[group, word] = self.group_word(
                    group, word, 0, &self.cell[0], self.state_dimensions
                )
        memcpy(&self.cell[self.state_dimensions], action_bins, self.action_dimensions)
        # Running totals over the tiles that the present action hits.
        cdef double total = self.summed_weight()
        cdef float count = self.hit_count, others, value, present, largest = -INFINITY
        for _ in range(sweeps):
            for group in range(self.action_dimensions):
                present = <float>total / max(count, <float>1)
                self.tally_group(group, action_bins, sums, counts)
                count -= counts[action_bins[group]]
                total = total - sums[action_bins[group]] if count > 0 else 0.0
                others = <float>total
                for level in range(bins):
                    value = (others + sums[level]) / max(count + counts[level], <float>1)
                    largest = max(largest, value)
                    scores[level] = value - present + lean[group] * self.levels[level]
                if noise > 0.0:
                    add_gumbel_noise(scores, bins, noise, random)
                drawn = best_bin(scores, bins, action_bins[group])
                total += sums[drawn]
                count += counts[drawn]
                action_bins[group] = drawn
        return largest
