"""How far the links are from the table, each other and keep-out boxes, now and while moving."""

from libc.math cimport INFINITY

from gibbsarm.controller.motion.geometry cimport (
    cross,
    dot,
    length,
    minus,
    nearest_in_box,
    nearest_on_segment,
    nearest_to_box,
    nearest_to_segment,
    scaled,
    vec,
)

# Covers the encoders' rounding and the third-order terms that closing_on_fence leaves out.
cdef double MARGIN_M = 0.002
# A joint that changes a gap by less than this is turning parallel to the fence.
cdef double LEVEL_M_PER_RAD = 1e-5


cdef class Clearance:
    """Treats each link as a capsule around the line between its two frames."""

    def __init__(self, Chain chain, limits):
        self.chain = chain
        self.radius_m = limits.link_radius_m
        self.table_z_m = limits.table_z_m
        for index, box in enumerate(limits.keep_out):
            self.boxes[index].low = vec(box[0], box[1], box[2])
            self.boxes[index].high = vec(box[3], box[4], box[5])

        cdef double zeros[MAX_JOINTS]
        cdef Pose zero_pose
        chain.copy_angles([0.0] * chain.joint_count, zeros)
        chain.place(zeros, &zero_pose)
        cdef int upright_joints = 0
        while (
            upright_joints < chain.joint_count
            and length(cross(zero_pose.axes[upright_joints], vec(0, 0, 1))) < LEVEL_M_PER_RAD
        ):
            upright_joints += 1

        cdef Contact contact
        for link in range(chain.link_count):
            candidates = [(TABLE, 0, upright_joints)]
            candidates += [(LINK, other, chain.joints_before[other + 1]) for other in range(link)]
            candidates += [(KEEP_OUT, box, 0) for box in range(len(limits.keep_out))]
            for obstacle, other, first_joint in candidates:
                contact = Contact(obstacle, link, other, first_joint)
                if first_joint >= chain.joints_before[link + 1]:
                    continue  # no joint changes this gap
                if obstacle == LINK and self.contact_gap_m(&contact, &zero_pose) <= 0.0:
                    continue  # neighbours, which overlap by construction
                self.contacts[self.contact_count] = contact
                self.contact_count += 1

    cdef Fence fence(self, const Contact* contact, const Pose* pose) noexcept nogil:
        cdef Fence fence
        cdef Vec start = pose.points_m[contact.link], end = pose.points_m[contact.link + 1]
        cdef const Vec* other = &pose.points_m[contact.other]
        cdef Vec on_link, on_obstacle
        if contact.obstacle == TABLE:
            fence.normal = vec(0, 0, 1)
            fence.offset_m = self.table_z_m + self.radius_m
            return fence
        if contact.obstacle == LINK:
            on_link = nearest_to_segment(start, end, other[0], other[1])
            on_obstacle = nearest_on_segment(other[0], other[1], on_link)
            fence.offset_m = 2.0 * self.radius_m
        else:
            on_link = nearest_to_box(start, end, &self.boxes[contact.other])
            on_obstacle = nearest_in_box(&self.boxes[contact.other], on_link)
            fence.offset_m = self.radius_m
        cdef Vec apart = minus(on_link, on_obstacle)
        fence.normal = scaled(apart, 1.0 / length(apart) if length(apart) > 1e-9 else 0.0)
        fence.offset_m += dot(fence.normal, on_obstacle)
        return fence

    cdef double contact_gap_m(self, const Contact* contact, const Pose* pose) noexcept nogil:
        cdef Fence fence = self.fence(contact, pose)
        cdef double height_m = dot(fence.normal, pose.points_m[contact.link + 1])
        # The end of a link that is hinged at table level stays there, and is not a collision.
        cdef bint start_moves = self.chain.joints_before[contact.link] > contact.first_joint
        if start_moves or contact.obstacle != TABLE:
            height_m = min(height_m, dot(fence.normal, pose.points_m[contact.link]))
        return height_m - fence.offset_m

    cdef double least_gap_m(self, const Pose* pose) noexcept nogil:
        cdef double least_m = INFINITY
        cdef int index
        for index in range(self.contact_count):
            least_m = min(least_m, self.contact_gap_m(&self.contacts[index], pose))
        return least_m

    cdef int closing_joints(self, const Sweep* sweep, int* obstacles) noexcept nogil:
        """The joints, as bits, whose steps could close a gap. Adds the reasons to `obstacles`."""
        cdef Fence fence
        cdef const Contact* contact
        cdef int index, point, closing, joints = 0
        for index in range(self.contact_count):
            contact = &self.contacts[index]
            fence = self.fence(contact, &sweep.pose)
            for point in range(contact.link, contact.link + 2):
                closing = self.closing_on_fence(sweep, fence, point, contact.first_joint)
                if closing:
                    joints |= closing
                    obstacles[0] |= contact.obstacle
        return joints

    cdef int closing_on_fence(
        self, const Sweep* sweep, Fence fence, int point, int first_joint
    ) noexcept nogil:
        """Bound one point's gap over the whole sweep, since any joint may lag behind the others.

        The bound is the gap in the sweep's pose, plus each joint's worst linear change, less a
        bound on the curvature. Where it fails, a step still passes if it opens the gap everywhere
        in the sweep, so that the arm can always leave.
        """
        cdef double slopes[MAX_JOINTS]  # metres of gap per radian
        cdef double doubts[MAX_JOINTS]  # how much each slope may change within the sweep
        cdef double tilts[MAX_JOINTS]  # 0 if the joint turns parallel to the fence
        cdef const Pose* pose = &sweep.pose
        cdef Vec here = pose.points_m[point], velocity
        cdef double gap_m = dot(fence.normal, here) - fence.offset_m
        cdef double travel_rad, lever_m, tilted_rad = 0.0
        cdef int joint, earlier, closing = 0, end = self.chain.joints_before[point]
        for joint in range(first_joint, end):
            velocity = cross(
                pose.axes[joint], minus(here, pose.points_m[self.chain.joint_points[joint]])
            )
            lever_m, slopes[joint] = length(velocity), dot(fence.normal, velocity)
            tilts[joint] = length(cross(fence.normal, pose.axes[joint]))
            travel_rad = max(-sweep.below_rad[joint], sweep.above_rad[joint])
            gap_m += min(
                slopes[joint] * sweep.below_rad[joint], slopes[joint] * sweep.above_rad[joint]
            )
            gap_m -= lever_m * travel_rad * (tilted_rad + 0.5 * tilts[joint] * travel_rad)
            tilted_rad += tilts[joint] * travel_rad
            doubts[joint] = lever_m * tilted_rad
            for earlier in range(first_joint, joint):
                doubts[earlier] += lever_m * travel_rad * tilts[earlier]
        if gap_m >= MARGIN_M:
            return 0
        cdef bint buried = dot(fence.normal, fence.normal) == 0.0
        cdef double opening
        for joint in range(first_joint, end):
            opening = slopes[joint] if sweep.step_rad[joint] > 0.0 else -slopes[joint]
            if sweep.step_rad[joint] != 0.0 and (
                buried or opening < doubts[joint] - LEVEL_M_PER_RAD
            ):
                closing |= 1 << joint
        return closing

    def gap_m(self, angles_rad):
        """The smallest gap in this pose; negative where something overlaps."""
        cdef double angles[MAX_JOINTS]
        cdef Pose pose
        self.chain.copy_angles(angles_rad, angles)
        self.chain.place(angles, &pose)
        return self.least_gap_m(&pose)
