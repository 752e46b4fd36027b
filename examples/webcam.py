"""A webcam follows a green marker on the arm's tip. It needs the camera extra.

gibbsarm learn webcam.toml                                       # on rendered frames
gibbsarm learn webcam.toml --sensor webcam.py:live --port ...    # on a real camera and arm
"""

import functools
import time
from collections.abc import Sequence

import cv2
import numpy as np

from gibbsarm.controller.motion.chain import Chain
from gibbsarm.sim.builtin_arms import SO101

GREEN_HSV = (45, 120, 70), (80, 255, 255)
LEAST_MARKER_PIXELS = 30
# From exposure until `read` returns. Measure your camera's: a wrong figure blurs every lesson.
CAMERA_DELAY_S = 0.05


def find_marker(frame: np.ndarray) -> tuple[float, float] | None:
    """The centre of the largest green patch, or None if there is none."""
    green = cv2.inRange(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV), *GREEN_HSV)
    outlines, _ = cv2.findContours(green, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    patch = max(map(cv2.moments, outlines), key=lambda moments: moments["m00"], default=None)
    if patch is None or patch["m00"] < LEAST_MARKER_PIXELS:
        return None
    return patch["m10"] / patch["m00"], patch["m01"] / patch["m00"]


@functools.cache
def camera() -> cv2.VideoCapture:
    opened = cv2.VideoCapture(0)
    opened.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # frames that wait in a queue go stale
    return opened


def live(joints_rad: Sequence[float]) -> dict[str, object]:
    was_read, frame = camera().read()
    if not was_read:
        raise OSError("camera 0 gave no frame")
    return {"t": time.time() - CAMERA_DELAY_S, "value": find_marker(frame)}


def render(joints_rad: Sequence[float]) -> np.ndarray:
    """The simulated SO-101 from above, with a red mug and a green crumb to distract."""
    points_m = Chain(SO101).points_m(joints_rad)
    pixels = np.rint((320, 400) - 700 * points_m[:, 1::-1]).astype(np.int32)
    frame = np.full((480, 640, 3), 190, np.uint8)
    cv2.circle(frame, (90, 380), 30, (40, 40, 200), cv2.FILLED)
    cv2.circle(frame, (560, 60), 2, (40, 200, 40), cv2.FILLED)
    cv2.polylines(frame, [pixels], False, (120, 80, 30), 24)
    return cv2.circle(frame, pixels[-1].tolist(), 9, (40, 200, 40), cv2.FILLED)


def rendered(joints_rad: Sequence[float]) -> tuple[float, float] | None:
    return find_marker(render(joints_rad))
