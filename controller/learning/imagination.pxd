cimport cython
from libc.stdint cimport uint8_t, uint64_t

from gibbsarm.controller.learning.memory cimport Memory, Transition
from gibbsarm.controller.learning.table_tiles cimport TableTiles
from gibbsarm.controller.learning.world_model cimport WorldModel


# How the learner now turns a reward and what follows into a target.
cdef struct Outlook:
    double discount, baseline
    double most  # no true value lies beyond this


cdef inline double backed_up(const Outlook* outlook, double reward, double ahead) noexcept nogil:
    """`ahead` is the next state's value as the tiles hold it, less the baseline.

    Unchecked by `most`, the maximum feeds on its own errors.
    """
    cdef double value = outlook.baseline + ahead
    return reward + outlook.discount * max(min(value, outlook.most), -outlook.most)


cdef struct TrackRecord:
    double moves  # seen
    double miss, effect  # in value: the model's mean error, and the mean difference an action makes
    double margin  # how far past the states seen it may imagine


@cython.final
cdef class Imagination:
    cdef TableTiles q
    cdef WorldModel model
    cdef Memory memory
    cdef uint64_t* random
    cdef TrackRecord* record
    cdef int sweeps
    cdef double step_size, gap_widening
    cdef float[:, ::1] extremes  # the least and the most seen, of each dimension and the reward
    cdef float[:, ::1] places, actions
    cdef uint8_t[::1] action_bins
    cdef readonly dict state
    cdef readonly list buffers

    cpdef double trust(self) noexcept nogil
    cdef void watch(self, const Outlook* outlook) noexcept nogil
    cdef void widen_extremes(self, const Transition* seen) noexcept nogil
    cdef void practise(self, const Outlook* outlook, int steps) noexcept nogil
    cdef bint practise_step(self, const Outlook* outlook) noexcept nogil
    cdef double imagine(self, const Outlook* outlook, int choice) noexcept nogil
    cdef double best_value(self, const float* place, float* action) noexcept nogil
    cdef void draw_action(self, float* action) noexcept nogil
    cdef bint is_familiar(self, int choice) noexcept nogil
