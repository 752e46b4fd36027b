"""What the loop asks of a task."""

from libc.string cimport memcpy


cdef class Task:
    """On its own, a task holds the arm still."""

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        memcpy(wanted_rad, goals_rad, sizeof(record.goals_rad))

    cdef Outcome learn(self, Record* record) noexcept nogil:
        return RUNNING

    cdef Outcome after_stall(self) noexcept nogil:
        return RUNNING

    def look_on(self):
        """Have the sensor's samples recorded too. Returns this task."""
        self.is_transit, self.is_onlooker = False, True
        return self

    def start_afresh(self):
        """The arm has been taken elsewhere since the last tick."""
