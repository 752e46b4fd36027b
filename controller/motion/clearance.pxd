from gibbsarm.controller.motion.chain cimport MAX_FRAMES, MAX_JOINTS, Chain, Pose
from gibbsarm.controller.motion.geometry cimport Box, Vec

cpdef enum:
    MAX_BOXES = 16

cpdef enum Obstacle:
    TABLE = 1
    LINK = 2
    KEEP_OUT = 4


# One way for the arm to touch something: `link` against the table, link `other` or box `other`.
cdef struct Contact:
    Obstacle obstacle
    int link, other
    int first_joint  # earlier joints carry both sides along, or cannot change the gap


# A plane between the two sides: a link's end at p is dot(normal, p) - offset_m from touching.
cdef struct Fence:
    Vec normal
    double offset_m


# Until the next tick, each joint may be anywhere from `below` to `above` its last goal.
cdef struct Sweep:
    Pose pose  # at the last goal
    double step_rad[MAX_JOINTS]
    double below_rad[MAX_JOINTS]
    double above_rad[MAX_JOINTS]


cdef class Clearance:
    cdef readonly Chain chain
    cdef double radius_m, table_z_m
    cdef Box boxes[MAX_BOXES]
    cdef int contact_count
    cdef Contact contacts[MAX_FRAMES * (1 + MAX_BOXES + MAX_FRAMES)]

    cdef Fence fence(self, const Contact* contact, const Pose* pose) noexcept nogil
    cdef double contact_gap_m(self, const Contact* contact, const Pose* pose) noexcept nogil
    cdef double least_gap_m(self, const Pose* pose) noexcept nogil
    cdef int closing_joints(self, const Sweep* sweep, int* obstacles) noexcept nogil
    cdef int closing_on_fence(
        self, const Sweep* sweep, Fence fence, int point, int first_joint
    ) noexcept nogil
