from gibbsarm.controller.learning.qfunction cimport QFunction


cdef class TableTiles(QFunction):
    cdef int row_width, first_pair
    cdef double coupling
    cdef double[:, ::1] likeness
    cdef float[::1] table, change, other_change
    cdef int flat_weights  # adding to so many first weights of a row raises every action alike

    cdef double look_up(self, const float* row, const float* action) noexcept nogil
    # The direction in which a lesson about this action moves a row.
    cdef void fill_shape(self, const float* action, float* shape) noexcept nogil
    # For the state in focus, what each bin of each dimension adds to Q, apart from pairs.
    cdef const float* by_bin(self) noexcept nogil
    cdef void apply(self, double scale) noexcept nogil
    cdef void nudge_apart(
        self, const float* action, double change, const float* other, double further
    ) noexcept nogil
