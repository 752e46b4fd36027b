"""Stand-ins for real sensors, with their faults. They share no optics with the fit."""

import dataclasses
import os
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from gibbsarm.controller.fitting.starts import reversed_at, turned_by
from gibbsarm.controller.motion.chain import Chain, carried
from gibbsarm.outside.webcam import Finder
from gibbsarm.settings.sensor import SensorSettings
from gibbsarm.sim.urdf import load_urdf, urdf_bytes

SIZE = 640, 480
GREEN, WHITE, WOOD = (60, 190, 50), (215, 215, 220), (150, 175, 195)
BLUE = 200, 70, 30
BALL_M, LINK_M, ROD_M = 0.011, 0.017, 0.003


def write_body(path, model, zeros_rad, tool_m=(0, 0, 0), reversed_joints=()):
    """An arm as it really is. The tool is in the tip's frame."""
    model, tip = reversed_at(turned_by(model, zeros_rad), reversed_joints), model.chain[-1]
    tip = dataclasses.replace(tip, xyz_m=carried(tip, [tool_m])[0])
    path.write_bytes(urdf_bytes(dataclasses.replace(model, chain=(*model.chain[:-1], tip))))
    return str(path)


@dataclass
class Tracker:
    """`turn` and `shift_m` take the arm's frame to its own, as OpenCV's rvec and tvec do."""

    body: str
    seed: int = 0
    turn: tuple = (0.0, 0.0, 0.0)
    shift_m: tuple = (0.0, 0.0, 0.0)
    noise: float = 0.001
    wild_share: float = 0.0
    late_ticks: float = 0.0  # more than it says
    hidden_ticks: tuple = (0, 0)

    def __post_init__(self):
        self.chain, self.random = (
            Chain(load_urdf(Path(self.body))),
            np.random.default_rng(self.seed),
        )
        self.whims = np.random.default_rng([self.seed, 1])  # so that the noise stays the same
        self.poses_rad, self.ticks = deque(maxlen=int(self.late_ticks) + 2), 0

    def as_settings(self, folder):
        """For a sensor in a process of its own."""
        path = Path(folder, "sensor.py")
        path.write_text(
            f"import sys\nsys.path.append({str(Path(__file__).parents[1])!r})\n"
            f"from support.watchers import *\nsee = {self!r}\n"
        )
        return {
            "source": f"{path}:see",
            "dimensions": len(self.view([(0, 0, 0)])[0]),
            "tolerance": 5 * self.noise,
        }

    def own_m(self, points_m):
        return np.asarray(points_m) @ cv2.Rodrigues(np.array(self.turn, float))[0].T + self.shift_m

    view = own_m

    def pose_rad(self, ticks_ago):
        earlier, later = (
            self.poses_rad[-min(int(ticks_ago) + n, len(self.poses_rad))] for n in (2, 1)
        )
        return later + ticks_ago % 1 * (earlier - later)

    def sample(self):
        tip_m = self.chain.tip_m(self.pose_rad(self.late_ticks))
        return self.view([tip_m])[0] + self.random.normal(0, self.noise, 3)

    def wild(self, sample):
        """From just outside the noise to right across the workspace."""
        return sample + self.whims.normal(size=len(sample)) * self.noise * 10 ** self.whims.uniform(
            0.7, 2.3
        )

    def __call__(self, joints_rad):
        self.poses_rad.append(np.array(joints_rad))
        self.ticks += 1
        if self.ticks in range(*self.hidden_ticks) or (sample := self.sample()) is None:
            return None
        return self.wild(sample) if self.whims.random() < self.wild_share else sample


@dataclass
class Camera(Tracker):
    """It films a green ball on the tool, which the links hide at times."""

    noise: float = 0.5  # only for the size of wild samples: the frames have their own
    focal_pixels: float = 554.0
    centre: tuple = (319.5, 239.5)
    k1: float = 0.0

    @staticmethod
    def aimed(place_m, at_m, roll_rad=0.0):
        ahead = np.subtract(at_m, place_m) / np.linalg.norm(np.subtract(at_m, place_m))
        right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
        rotation = cv2.Rodrigues(np.array([0, 0, roll_rad]))[0] @ [
            right,
            np.cross(ahead, right),
            ahead,
        ]
        turn, shift_m = cv2.Rodrigues(rotation)[0].ravel(), -rotation @ place_m
        return {"turn": tuple(turn.tolist()), "shift_m": tuple(shift_m.tolist())}

    def view(self, points_m):
        (x, y), focal = self.centre, self.focal_pixels
        lens = np.array([(focal, 0, x), (0, focal, y), (0, 0, 1)]), np.array([self.k1, 0, 0, 0])
        pose = np.array(self.turn, float), np.array(self.shift_m, float)
        return cv2.projectPoints(np.array(points_m, float), *pose, *lens)[0][:, 0]

    @cached_property
    def film(self):
        return Film(self.seed)

    @cached_property
    def find(self):
        return Finder(SensorSettings("webcam"))

    def frame(self, pose_rad, earlier_rad=None, cube=None):
        """What moved since the earlier pose is smeared. `cube` is its corners, the top ones last.

        It has a blue patch of half its width.
        """
        exposures = [self._drawn(p, cube) for p in (pose_rad, earlier_rad) if p is not None]
        return self.film.develop(cv2.addWeighted(exposures[0], 0.5, exposures[-1], 0.5, 0))

    def _drawn(self, pose_rad, cube):
        *joints_m, tip_m = self.chain.points_m(pose_rad)
        palm_m = (joints_m[-1] + tip_m) / 2
        beads = [(tip_m, BALL_M, GREEN)]
        for ends_m, radius_m in (
            *((pair, LINK_M) for pair in pairwise([*joints_m, palm_m])),
            ((palm_m, tip_m), ROD_M),
        ):
            beads += [(point_m, radius_m, WHITE) for point_m in np.linspace(*ends_m, 10)[:-1]]
        points_m, picture = [bead[0] for bead in beads], self.film.table.copy()
        depths_m, pixels = self.own_m(points_m)[:, 2], self.view(points_m).clip(-5000, 5000)
        cube_m = -1 if cube is None else self.own_m(cube)[:, 2].mean()
        for place in np.argsort(-depths_m):
            if depths_m[place] < cube_m:
                cube_m = self._draw_cube(picture, cube)
            (_, radius_m, colour), own_m = beads[place], self.own_m(points_m[place])
            if depths_m[place] > max(np.hypot(*own_m[:2]), 0.05):
                radius = self.focal_pixels * radius_m / depths_m[place]
                centre = np.rint(pixels[place] * 16).astype(int).tolist()
                cv2.circle(picture, centre, round(radius * 16), colour, cv2.FILLED, cv2.LINE_AA, 4)
        if cube_m > 0:
            self._draw_cube(picture, cube)
        return picture

    def _draw_cube(self, picture, corners_m):
        for seen_m, colour in (
            (corners_m, WHITE),
            ((corners_m[4:] + corners_m[4:].mean(axis=0)) / 2, BLUE),
        ):
            outline = cv2.convexHull(np.rint(self.view(seen_m) * 16).astype(np.int32))
            cv2.fillConvexPoly(picture, outline, colour, cv2.LINE_AA, 4)
        return -1

    def sample(self):
        shutter = (self.pose_rad(max(self.late_ticks + way * 0.1, 0)) for way in (-1, 1))
        pixel = self.find(self.frame(*shutter))
        return None if pixel is None else np.array(pixel)


@contextmanager
def filming(path, frames, rate_hz=20):
    """A named pipe that OpenCV opens as it would a webcam."""
    os.mkfifo(path)
    is_over = threading.Event()

    def film():
        with suppress(BrokenPipeError), path.open("wb", buffering=0) as pipe:
            pipe.write(b"YUV4MPEG2 W%d H%d F%d:1 Ip C420\n" % (*SIZE, rate_hz))
            while not is_over.wait(-time.monotonic() % (1 / rate_hz)):
                pipe.write(b"FRAME\n" + cv2.cvtColor(frames(), cv2.COLOR_BGR2YUV_I420).tobytes())

    threading.Thread(target=film, daemon=True).start()
    try:
        yield str(path)
    finally:
        is_over.set()


class Film:
    """Uneven light, a soft lens and noise, over a table with a red mug and a green crumb."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        light = cv2.resize(random.uniform(0.3, 1, (3, 4)), SIZE, interpolation=cv2.INTER_LINEAR)
        self.light = (255 * light[..., None].repeat(3, axis=2)).astype(np.uint8)
        self.noise = random.normal(0, 6, (2 * SIZE[1], SIZE[0], 3)).astype(np.int8)
        self.table = np.full((*SIZE[::-1], 3), WOOD, np.uint8)
        cv2.circle(self.table, (90, 380), 30, (40, 40, 200), cv2.FILLED)
        cv2.circle(self.table, (560, 60), 2, GREEN, cv2.FILLED)

    def develop(self, picture):
        lit = cv2.GaussianBlur(cv2.multiply(picture, self.light, scale=1 / 255), (0, 0), 1.2)
        row = self.random.integers(SIZE[1])
        return cv2.add(lit, self.noise[row : row + SIZE[1]], dtype=cv2.CV_8U)
