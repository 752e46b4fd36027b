"""A fixed ring that carries one record a tick from the loop to another thread."""

from libc.string cimport memcpy

from gibbsarm.controller.loop.atomics cimport shared_load, shared_store

import numpy as np

# A power of two, so that the counters may wrap. At 100 Hz it lasts 40 seconds.
cdef uint32_t CAPACITY = 4096

COUNTS = ("tick", "due_ns", "late_ns", "bus_ns", "compute_ns", "skipped_periods", "events")
PER_JOINT = ("joints_rad", "goals_rad", "action")
MOST_SAMPLE_NUMBERS = MAX_SAMPLE


def record_dtype(joint_count, sample_width):
    """A sensor adds columns, and its units need not be metres."""
    unit = "" if sample_width else "_m"
    columns = [
        *((name, "<i8") for name in COUNTS),
        ("reward", "<f8"),
        ("td_error", "<f8"),
        (f"error{unit}", "<f8"),
        (f"tip{unit}", "<f8", (3,)),
        (f"target{unit}", "<f8", (3,)),
        *((name, "<f8", (joint_count,)) for name in PER_JOINT),
        ("hottest_c", "<f8"),
        ("most_duty", "<f8"),
    ]
    if sample_width:
        columns += [("sample_age_ns", "<i8"), ("sample", "<f8", (max(sample_width, 3),))]
        columns += [("sample_joints_rad", "<f8", (joint_count,))]
    return np.dtype(columns)


cdef class RecordRing:
    def __init__(self, joint_count, sample_width=0):
        self.dtype = record_dtype(joint_count, sample_width)
        self.rows = np.empty(CAPACITY, self.dtype)
        self.rows.fill(0)  # takes the page faults now, not in a tick
        self.slots = self.rows.view(np.uint8).reshape(CAPACITY, -1)
        fields = record_dtype(MAX_JOINTS, MAX_SAMPLE).fields
        assert sum([kind.itemsize for kind, _ in fields.values()]) == sizeof(Record)
        self.spans = np.intp([
            (fields[name.removesuffix("_m")][1], self.dtype[name].itemsize)
            for name in self.dtype.names
        ])

    cdef bint is_full(self) noexcept nogil:
        return self.pushed - shared_load(&self.drained) == CAPACITY

    cdef void push(self, const Record* record) noexcept nogil:
        if self.is_full():
            self.dropped += 1
            return
        cdef uint8_t* slot = &self.slots[self.pushed % CAPACITY, 0]
        cdef int column
        for column in range(self.spans.shape[0]):
            memcpy(slot, <const uint8_t*>record + self.spans[column, 0], self.spans[column, 1])
            slot += self.spans[column, 1]
        shared_store(&self.pushed, self.pushed + 1)

    def drain(self):
        """Take every waiting record. Only one thread may drain."""
        cdef uint32_t count = shared_load(&self.pushed) - self.drained
        rows = self.rows.take(self.drained % CAPACITY + np.arange(count), mode="wrap")
        shared_store(&self.drained, self.drained + count)
        return rows
