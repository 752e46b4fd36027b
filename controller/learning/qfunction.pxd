from libc.stdint cimport uint8_t, uint64_t

from gibbsarm.controller.learning.covers cimport Cover
from gibbsarm.controller.learning.kernels cimport GUMBEL_BITS, MAX_ACTION_BINS

cdef float GUMBEL_QUANTILES[1 << GUMBEL_BITS]


# Q(s, a), linear in random tiles. Call `focus` on a state; the other methods then concern it.
# Actions are scaled to -1..1; `levels` holds the value of each action bin.
cdef class QFunction:
    cdef Cover cover
    cdef int state_dimensions, action_dimensions, action_bins
    cdef float levels[MAX_ACTION_BINS]
    cdef float[::1] weights, averaged, no_lean
    cdef const float* focused  # weights or averaged
    cdef readonly dict state
    cdef readonly list buffers

    cdef void focus(self, const float* place, bint averaged) noexcept nogil
    cdef void fill_levels(self, const uint8_t* action_bins, float* action) noexcept nogil
    cdef double value(self, const float* action) noexcept nogil
    # Change Q of this action by `change`, through the tiles that it hits.
    cdef void nudge(self, const float* action, double change) noexcept nogil
    # The standard deviation of Q over uniformly random actions.
    cdef double width(self, uint64_t* random) noexcept nogil
    # Redraw each dimension in turn, `sweeps` times, with probability proportional to
    # exp((Q + lean . action) / noise), or greedily at noise 0. Returns the largest Q met.
    cdef double sweep(
        self, uint8_t* action_bins, int sweeps, float noise, const float* lean, uint64_t* random
    ) noexcept nogil
    # Sweep greedily from the middle of each range.
    cdef double best(self, uint8_t* action_bins, int sweeps) noexcept nogil
