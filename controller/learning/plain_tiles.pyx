"""Kimura's layout: each tile is a box of states and actions with one weight.

Q is the mean weight of the tiles that are hit, and 0 where none is.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from gibbsarm.controller.learning.covers cimport BoxCover
from gibbsarm.controller.learning.kernels cimport (
    KERNELS,
    ROW_PADDING,
    WEIGHT_GRAIN,
    ZERO_SLOT,
    Chain,
    Groups,
    weight_change,
)
from gibbsarm.controller.learning.qfunction cimport GUMBEL_QUANTILES, QFunction
from gibbsarm.controller.numerics cimport random_below

import numpy as np

from gibbsarm.controller.learning.covers import aligned_floats, padded
from gibbsarm.controller.learning.tiles import Tiles

cdef enum:
    WIDTH_SAMPLES = 16

FAR_BELOW = -1e37
cdef float ORIGIN_DROP = 2.0**-12


@cython.final
cdef class PlainTiles(QFunction):
    """kernels.h explains the groups, which make a sweep fast."""

    cdef BoxCover boxes
    cdef uint8_t[::1] cell  # theirs
    cdef Groups groups
    cdef uint64_t[:, :, :, ::1] in_state_bin  # dimension, bin, group, word
    cdef uint64_t[:, ::1] in_state
    cdef uint8_t[::1] draws

    def __init__(self, settings, tiles, state_dimensions, action_dimensions):
        self.boxes = BoxCover(settings, tiles, state_dimensions)
        super().__init__(settings, self.boxes, action_dimensions, len(tiles))
        self.cell, bins = self.boxes.cell, self.boxes.index.shape[1]
        first, last = tiles.first[:, state_dimensions:], tiles.last[:, state_dimensions:]
        cuts = (first > 0) | (last < self.action_bins - 1)
        words = padded(max(cuts.sum(axis=0).max(), 1), 64) // 64
        lanes = np.arange(padded(self.action_bins, 2 * ROW_PADDING))
        index = np.zeros((action_dimensions, len(self.cell), bins, words), np.uint64)
        members = np.zeros((action_dimensions, words * 64), np.int32)
        shape = action_dimensions, words, ZERO_SLOT + 1, 2, len(lanes)
        rows = aligned_floats(np.prod(shape)).reshape(shape)
        for group in range(action_dimensions):
            own = np.flatnonzero(cuts[:, group])
            members[group, :len(own)] = own
            word, slot = np.divmod(np.arange(len(own)), 64)
            rows[group, word, slot, 1] = (
                (first[own, group, None] <= lanes) & (lanes <= last[own, group, None])
            )
            uncut = Tiles(tiles.first[own], tiles.last[own])
            uncut.first[:, state_dimensions + group] = 0
            uncut.last[:, state_dimensions + group] = self.action_bins - 1
            index[group] = uncut.index(bins, words)
        self.in_state_bin = index[:, :state_dimensions].transpose(1, 2, 0, 3).copy()
        in_bin = np.array([
            np.roll(index[group, state_dimensions:, :self.action_bins], -group, axis=0)
            for group in range(action_dimensions)
        ]).transpose(0, 3, 1, 2).copy()
        cut = np.bitwise_or.reduce(in_bin, axis=3) & ~np.bitwise_and.reduce(in_bin, axis=3)
        self.in_state, late = np.zeros((2, action_dimensions, words), np.uint64)
        padding = np.where(lanes < self.action_bins, 0, FAR_BELOW).astype(np.float32)
        self.draws = np.zeros(2 * action_dimensions, np.uint8)
        self.buffers += [self.in_state_bin, self.in_state, self.draws]
        self.groups = Groups(
            action_dimensions,
            self.action_bins,
            words,
            len(lanes),
            &self.in_state[0, 0],
            <uint64_t*>self.kept(in_bin),
            <uint64_t*>self.kept(np.bitwise_or.reduce(cut, axis=2)),
            <uint64_t*>self.kept(cut[:, :, action_dimensions - 1].copy()),
            <uint64_t*>self.kept(late),
            <int32_t*>self.kept(members),
            <float*>self.kept(rows),
            <float*>self.kept(aligned_floats(action_dimensions * 2 * len(lanes))),
            &self.levels[0],
            <float*>self.kept(padding),
        )

    cdef void* kept(self, array) except NULL:
        """The array's address, which stays good for as long as this object."""
        self.buffers.append(array)
        return <void*><size_t>array.ctypes.data

    cdef void focus(self, const float* place, bint averaged) noexcept nogil:
        QFunction.focus(self, place, averaged)
        self.boxes.enter(place)

    cdef double summed_weight(self) noexcept nogil:
        """List the tiles that contain `cell`, and add up their weights."""
        cdef double total = 0.0
        cdef int hit
        self.boxes.list_hits()
        for hit in range(self.boxes.hit_count):
            total += self.focused[self.boxes.hits[hit]]
        return total

    cdef void place_action(self, const float* action) noexcept nogil:
        cdef int dimension
        for dimension in range(self.action_dimensions):
            self.cell[self.state_dimensions + dimension] = <uint8_t>(
                (action[dimension] + 1.0) * 0.5 * (self.action_bins - 1) + 0.5
            )

    cdef double mean_weight(self) noexcept nogil:
        cdef double total = self.summed_weight()
        return total / max(self.boxes.hit_count, 1)

    cdef double value(self, const float* action) noexcept nogil:
        self.place_action(action)
        return self.mean_weight()

    cdef void nudge(self, const float* action, double change) noexcept nogil:
        cdef int hit
        self.place_action(action)
        self.boxes.list_hits()
        for hit in range(self.boxes.hit_count):
            self.weights[self.boxes.hits[hit]] += weight_change(change)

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

    cdef void narrow_groups(self) noexcept nogil:
        """To the tiles that contain the state."""
        cdef int dimension, word, words = self.groups.dimensions * self.groups.words
        cdef uint64_t* in_state = &self.in_state[0, 0]
        cdef const uint64_t* in_bin
        memset(in_state, 0xFF, words * sizeof(uint64_t))
        for dimension in range(self.state_dimensions):
            in_bin = &self.in_state_bin[dimension, self.cell[dimension], 0, 0]
            for word in range(words):
                in_state[word] &= in_bin[word]
        KERNELS.weigh_groups(&self.groups, self.focused)

    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil:
        self.narrow_groups()
        memcpy(&self.cell[self.state_dimensions], action_bins, self.action_dimensions)
        cdef float total = self.summed_weight()
        cdef int count = self.boxes.hit_count
        # A little below Q, since a score of 0 would turn denormal when it is ranked.
        cdef float origin = total / max(count, 1)
        origin -= abs(origin) * ORIGIN_DROP + WEIGHT_GRAIN
        cdef Chain chain = Chain(
            &self.draws[0], total, count, origin, noise, lean, &GUMBEL_QUANTILES[0], random
        )
        memcpy(chain.draws, action_bins, self.action_dimensions)
        cdef float largest = KERNELS.sweep_groups(&self.groups, &chain, sweeps)
        memcpy(action_bins, chain.draws, self.action_dimensions)
        return largest
