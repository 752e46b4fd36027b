"""A reconstruction of Kimura's task: a planar 8-link arm, a goal and obstacles.

His paper gives no geometry or rewards, so these figures are ours.
"""

cimport cython
from libc.math cimport INFINITY, pi

from gibbsarm.controller.motion.geometry cimport Vec, length, minus, nearest_on_segment, vec
from gibbsarm.controller.numerics cimport sine_cosine

import numpy as np

cpdef enum:
    LINKS = 8

JOINT_LIMIT_RAD = pi / 2
# Discs, as x, y and radius. The arm is 1 long, and starts straight up from the origin.
GOAL = (0.5, 0.3, 0.12)
OBSTACLES = ((0.35, 0.7, 0.1),)

# This close to an obstacle counts as touching it.
cdef double CONTACT = 1e-3


@cython.final
cdef class PlanarArm:
    cdef double angles_rad[LINKS]
    cdef Vec goal
    cdef double goal_radius
    cdef const double[:, ::1] obstacles

    def __init__(self, obstacles=OBSTACLES):
        self.goal, self.goal_radius = vec(GOAL[0], GOAL[1], 0), GOAL[2]
        self.obstacles = np.array(obstacles, float).reshape(-1, 3)

    @property
    def pose_rad(self):
        return np.array(self.angles_rad)

    def restart(self):
        self.angles_rad = np.zeros(LINKS)

    def points(self):
        """The base and the end of each link, as rows of x and y."""
        cdef Vec points[LINKS + 1]
        place(self.angles_rad, points)
        return np.array([(point.x, point.y) for point in points])

    def move(self, const double[:] targets_rad):
        """Go straight toward these angles until arrival or contact. True if the tip met the goal.

        Each advance is too short for any point to cross the nearest gap, so nothing is skipped.
        """
        cdef double start_rad[LINKS]
        cdef double trial_rad[LINKS]
        cdef double turn_rad = 0.0, speed = 1e-12, done = 0.0, obstacle_gap, goal_gap
        cdef int joint
        if targets_rad.shape[0] != LINKS:
            raise ValueError(f"expected {LINKS} angles")
        for joint in range(LINKS):
            if not abs(targets_rad[joint]) <= pi / 2 + 1e-9:
                raise ValueError("angles must be within a quarter turn")
            start_rad[joint] = self.angles_rad[joint]
            turn_rad += targets_rad[joint] - start_rad[joint]
            speed += abs(turn_rad) / LINKS
        self.measure(self.angles_rad, &obstacle_gap, &goal_gap)
        while done < 1.0 and goal_gap > 0.0:
            done = min(done + min(obstacle_gap, max(goal_gap, CONTACT)) / speed, 1.0)
            for joint in range(LINKS):
                trial_rad[joint] = start_rad[joint] * (1.0 - done) + targets_rad[joint] * done
            self.measure(trial_rad, &obstacle_gap, &goal_gap)
            if obstacle_gap < CONTACT:
                return False
            self.angles_rad = trial_rad
        return goal_gap <= 0.0

    cdef void measure(self, const double* angles_rad, double* obstacle_gap, double* goal_gap):
        cdef Vec points[LINKS + 1]
        cdef Vec centre, nearest
        cdef int disc, link
        place(angles_rad, points)
        goal_gap[0] = length(minus(points[<int>LINKS], self.goal)) - self.goal_radius
        obstacle_gap[0] = INFINITY
        for disc in range(self.obstacles.shape[0]):
            centre = vec(self.obstacles[disc, 0], self.obstacles[disc, 1], 0)
            for link in range(LINKS):
                nearest = nearest_on_segment(points[link], points[link + 1], centre)
                obstacle_gap[0] = min(
                    obstacle_gap[0], length(minus(nearest, centre)) - self.obstacles[disc, 2]
                )


cdef void place(const double* angles_rad, Vec* points) noexcept:
    cdef double heading_rad = 0.0, sine, cosine
    cdef int link
    points[0] = vec(0, 0, 0)
    for link in range(LINKS):
        heading_rad += angles_rad[link]
        sine_cosine(heading_rad, &sine, &cosine)
        points[link + 1] = vec(points[link].x + sine / LINKS, points[link].y + cosine / LINKS, 0)
