"""Where a simulated arm's links really are, damage and all. The controller need not know."""

from libc.math cimport pi
from libc.string cimport memcpy

from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.geometry cimport cross, minus

import numpy as np

NEVER = 2**62


cdef class TrueShape:
    def __init__(self, model, damage, start_rad):
        self.model, self.whole, self.damaged = model, Chain(model), Chain(damage.reshape(model))
        self.damage_tick = damage.tick if damage else NEVER
        self.jammed = damage.joint_place("jammed", model)
        self.reversed = damage.joint_place("reversed", model)
        self.sag_rad_per_m = damage.sag_degrees * pi / 180 / (model.length_m or 1)
        self.state = {"ticks": np.zeros(1, np.int64)}
        self.state["last_whole_rad"] = np.array(start_rad[:self.whole.joint_count], float)
        self.ticks, self.last_whole_rad = self.state["ticks"], self.state["last_whole_rad"]

    def freeze_like(self, saved):
        """Be as damaged as the shape with this state, if there was one, and stay so."""
        self.damage_tick = 0 if saved and saved["ticks"][0] > self.damage_tick else NEVER
        if saved:
            self.state["last_whole_rad"][:] = saved["last_whole_rad"]

    cdef void age(self, const double* links_rad) noexcept nogil:
        """A tick begins in this pose."""
        if self.ticks[0] < self.damage_tick:
            memcpy(&self.last_whole_rad[0], links_rad, self.whole.joint_count * sizeof(double))
        self.ticks[0] += 1

    cdef int place(self, const double* links_rad, Pose* pose) noexcept nogil:
        """Returns the tip's place among the pose's points."""
        if self.ticks[0] < self.damage_tick:
            self.whole.place(links_rad, pose)
            return self.whole.link_count
        cdef double real_rad[MAX_JOINTS]
        self.find_real_angles(links_rad, real_rad, pose)
        self.damaged.place(real_rad, pose)
        return self.damaged.link_count

    cdef void find_real_angles(
        self, const double* links_rad, double* real_rad, Pose* pose
    ) noexcept nogil:
        """Once it is damaged. `pose` is for working in."""
        cdef Vec lever_m
        cdef int joint, tip = self.damaged.link_count
        for joint in range(self.whole.joint_count):
            real_rad[joint] = links_rad[joint]
            if joint == self.jammed:
                real_rad[joint] = self.last_whole_rad[joint]
            if joint == self.reversed:
                real_rad[joint] = -real_rad[joint]
        self.damaged.place(real_rad, pose)
        # Each joint gives in proportion to the torque of a load at the tip.
        for joint in range(self.whole.joint_count):
            lever_m = minus(pose.points_m[tip], pose.points_m[self.damaged.joint_points[joint]])
            real_rad[joint] -= self.sag_rad_per_m * cross(pose.axes[joint], lever_m).z

    cdef Vec tip_at(self, const double* links_rad) noexcept nogil:
        cdef Pose pose
        cdef int tip = self.place(links_rad, &pose)
        return pose.points_m[tip]

    def points_m(self, pose_rad):
        """As `Chain.points_m` gives them."""
        cdef double links_rad[MAX_JOINTS]
        cdef Pose pose
        self.whole.copy_angles(pose_rad, links_rad)
        cdef int tip = self.place(links_rad, &pose)
        return np.array([(p.x, p.y, p.z) for p in pose.points_m[:tip + 1]])

    def links_rad(self, pose_rad):
        """The angles of the damaged arm's links, when its encoders read these."""
        cdef double read_rad[MAX_JOINTS]
        cdef double real_rad[MAX_JOINTS]
        cdef Pose pose
        self.whole.copy_angles(pose_rad, read_rad)
        self.find_real_angles(read_rad, real_rad, &pose)
        return np.array([real_rad[joint] for joint in range(self.whole.joint_count)])
