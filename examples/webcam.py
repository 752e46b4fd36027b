"""The built-in webcam's eye, on frames drawn from the simulated arm. It needs the camera extra.

gibbsarm learn webcam.toml                               # on these frames
gibbsarm learn webcam.toml --sensor webcam --port ...    # on a real camera and arm
"""

from collections.abc import Sequence

import cv2
import numpy as np

from gibbsarm.controller.motion.chain import Chain
from gibbsarm.outside.webcam import Finder
from gibbsarm.settings.sensor import SensorSettings
from gibbsarm.sim.builtin_arms import SO101

find_marker = Finder(SensorSettings("webcam", marker="green"))


def render(joints_rad: Sequence[float]) -> np.ndarray:
    """The simulated SO-101 from above, with a red mug and a green crumb to distract."""
    points_m = Chain(SO101).points_m(joints_rad)
    pixels = np.rint((320, 400) - 700 * points_m[:, 1::-1]).astype(np.int32)
    frame = np.full((480, 640, 3), 190, np.uint8)
    cv2.circle(frame, (90, 380), 30, (40, 40, 200), cv2.FILLED)
    cv2.circle(frame, (560, 60), 2, (40, 200, 40), cv2.FILLED)
    cv2.polylines(frame, [pixels], False, (120, 80, 30), 24)
    return cv2.circle(frame, pixels[-1].tolist(), 9, (40, 200, 40), cv2.FILLED)


def rendered(joints_rad: Sequence[float]) -> list[float] | None:
    return find_marker(render(joints_rad))
