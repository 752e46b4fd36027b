"""How tiles cover the states: as boxes, which count alike, or as bumps, which fade outward."""

cimport cython
from libc.math cimport sqrt

from gibbsarm.controller.learning.kernels cimport KERNELS, WORD_PADDING, Bands
from gibbsarm.controller.numerics cimport clamp

import numpy as np

# Bumps see x as SQUEEZE * x / (1 + |x|): finely in mid-range, and coarsely far outside it.
cdef float SQUEEZE = 1.7
cdef double FARTHEST_PLACE = 20.0
# A tile that has had this many average visits learns at 0.7 of its first rate.
cdef float FAMILIAR_VISITS = 20.0
# Below this sum of shares a state is as good as outside every tile.
cdef float LEAST_TOTAL = 1e-4


def padded(count, multiple):
    return (count + multiple - 1) // multiple * multiple


def aligned_floats(count):
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start:start + count]


cdef class Cover:
    def __init__(self, tiles, dimensions):
        self.dimensions = dimensions
        self.hits = np.zeros(padded(len(tiles), 64 * WORD_PADDING) + 8, np.int32)
        self.state, self.buffers = {}, [self.hits]

    cdef float place(self, double share_of_range) noexcept nogil:
        pass

    cdef void find(self, const float* place) noexcept nogil:
        pass

    cdef void sum_rows(self, const float* rows, int width, float* total) noexcept nogil:
        pass

    cdef void add_to_rows(self, float* rows, int width, const float* change) noexcept nogil:
        pass

    cdef void visit(self, const float* place) noexcept nogil:
        pass


cdef class BoxCover(Cover):
    """A place is the number of a bin."""

    def __init__(self, settings, tiles, dimensions):
        super().__init__(tiles, dimensions)
        bins = self.bins = settings.state_bins
        self.cell = np.zeros(tiles.first.shape[1], np.uint8)
        if len(self.cell) > dimensions:
            bins = max(bins, settings.action_bins)
        self.index = tiles.index(bins, len(self.hits) // 64)
        self.buffers += [self.index, self.cell]

    cdef float place(self, double share_of_range) noexcept nogil:
        return <int>clamp(share_of_range * self.bins, 0, self.bins - 1)

    cdef void enter(self, const float* place) noexcept nogil:
        cdef uint8_t* cell = &self.cell[0]
        cdef int dimension
        for dimension in range(self.dimensions):
            cell[dimension] = <uint8_t>place[dimension]

    cdef void list_hits(self) noexcept nogil:
        self.overlap = self.hit_count = KERNELS.list_hits(
            &self.index[0, 0, 0],
            self.index.shape[0],
            self.index.shape[1],
            self.index.shape[2],
            &self.cell[0],
            &self.hits[0],
        )

    cdef void find(self, const float* place) noexcept nogil:
        self.enter(place)
        self.list_hits()

    cdef void sum_rows(self, const float* rows, int width, float* total) noexcept nogil:
        KERNELS.sum_rows(rows, width, &self.hits[0], self.hit_count, total)

    cdef void add_to_rows(self, float* rows, int width, const float* change) noexcept nogil:
        KERNELS.add_to_rows(rows, width, &self.hits[0], self.hit_count, change)


@cython.final
cdef class BumpCover(Cover):
    """A place is -1 to 1 across the range. Rows are averaged, by their shares.

    Tiles learn more slowly the more they have been visited, so that what is seen often is steady
    and what is seen seldom is not drowned by it.
    """

    cdef Bands bands
    cdef float edge
    cdef float[::1] point, gains

    def __init__(self, tiles, dimensions):
        super().__init__(tiles, dimensions)
        cdef const uint8_t[::1] orders = tiles.orders
        cdef const int32_t[::1] cut_dimensions = tiles.dimensions
        cdef float[::1] cuts = aligned_floats(tiles.cuts.size)
        cdef float[::1] shares = aligned_floats(len(tiles)), steps = aligned_floats(len(tiles))
        cuts.base[:] = tiles.cuts.ravel()
        self.edge = np.abs(tiles.cuts[:, 0]).max()
        self.point = np.zeros(dimensions, np.float32)
        self.gains = self.state["gains"] = aligned_floats(len(tiles))
        self.gains[:] = 1.0
        self.buffers += [orders, cut_dimensions, cuts, shares, steps, self.point]
        self.bands = Bands(
            len(orders), &orders[0], &cut_dimensions[0], &cuts[0], &self.gains[0], &shares[0],
            &steps[0], 0, 0,
        )

    cdef float place(self, double share_of_range) noexcept nogil:
        return clamp(2.0 * share_of_range - 1.0, -FARTHEST_PLACE, FARTHEST_PLACE)

    cdef void find(self, const float* place) noexcept nogil:
        cdef float* point = &self.point[0]
        cdef float squeezed
        cdef int dimension
        for dimension in range(self.dimensions):
            squeezed = SQUEEZE * place[dimension] / (1 + abs(place[dimension]))
            point[dimension] = max(min(squeezed, self.edge), -self.edge)
        self.hit_count = KERNELS.find_bumps(&self.bands, point, &self.hits[0])
        if self.bands.total < LEAST_TOTAL:
            self.hit_count, self.bands.total = 0, 1
        self.overlap = self.bands.overlap / self.bands.total

    cdef void sum_rows(self, const float* rows, int width, float* total) noexcept nogil:
        cdef float scale = 1 / self.bands.total
        cdef int column
        KERNELS.mix_rows(rows, width, &self.hits[0], self.hit_count, self.bands.shares, total)
        for column in range(width):
            total[column] *= scale

    cdef void add_to_rows(self, float* rows, int width, const float* change) noexcept nogil:
        KERNELS.spread_to_rows(rows, width, &self.hits[0], self.hit_count, self.bands.steps, change)

    cdef void visit(self, const float* place) noexcept nogil:
        """A gain is 1 / sqrt(1 + visits / FAMILIAR_VISITS)."""
        self.find(place)
        cdef double gain, worth = self.hit_count / self.bands.total / FAMILIAR_VISITS
        cdef int hit, tile
        for hit in range(self.hit_count):
            tile = self.hits[hit]
            gain = self.gains[tile]
            self.gains[tile] = gain / sqrt(1.0 + gain * gain * worth * self.bands.shares[tile])
