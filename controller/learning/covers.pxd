from libc.stdint cimport int32_t, uint8_t, uint64_t


# Which tiles a state falls in, and how much each counts. Call `find`; the sums then concern it.
cdef class Cover:
    cdef int dimensions, hit_count
    cdef int32_t[::1] hits
    cdef double overlap  # how far the sum moves when a change of 1 is added to the rows
    cdef readonly dict state
    cdef readonly list buffers

    # A state, given as 0 to 1 across each range, becomes the place that `find` takes.
    cdef float place(self, double share_of_range) noexcept nogil
    cdef void find(self, const float* place) noexcept nogil
    cdef void sum_rows(self, const float* rows, int width, float* total) noexcept nogil
    cdef void add_to_rows(self, float* rows, int width, const float* change) noexcept nogil
    # Note that the state was really met.
    cdef void visit(self, const float* place) noexcept nogil


cdef class BoxCover(Cover):
    cdef int bins
    cdef uint64_t[:, :, ::1] index
    cdef uint8_t[::1] cell  # a bin of each dimension: the state's, then any of the action's

    cdef void enter(self, const float* place) noexcept nogil
    cdef void list_hits(self) noexcept nogil
