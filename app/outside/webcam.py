"""Finds coloured patches and ArUco markers in a webcam's frames. It needs the camera extra."""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.settings.sensor import LEAST_SATURATION, Mark, SensorSettings, hue_degrees

LEAST_PATCH_PIXELS, LEAST_BRIGHTNESS = 20, 30
# If another patch of its colour is this share as large, there is no telling which is meant.
RIVAL_SHARE = 0.5

Image = Any


class Spot(NamedTuple):
    x: float = math.nan
    y: float = math.nan
    turn_rad: float = math.nan  # from x toward y: of a marker's top edge, or a patch's long way


class Finder:
    """Called with a BGR frame, it gives a sample's value."""

    def __init__(self, sensor: SensorSettings) -> None:
        self._marks, self._follows_tip = sensor.marks, sensor.measures == "tip"
        self._hues = {mark: _hue_table(mark) for mark in self._marks if isinstance(mark, str)}
        options = cv2.aruco.DetectorParameters()
        options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
        self._detector = cv2.aruco.ArucoDetector(markers, options)

    def __call__(self, frame: Image) -> list[float] | None:
        found = self._markers(frame) if len(self._hues) < len(self._marks) else {}
        found |= self._patches(frame) if self._hues else {}
        value = [number for mark in self._marks for number in found.get(mark, Spot())]
        if not self._follows_tip:
            return value
        return None if math.isnan(value[0]) else value[:2] + value[3:]

    def _patches(self, frame: Image) -> dict[Mark, Spot]:
        """Hue and saturation stay as they are when the light dims."""
        colours = cv2.cvtColor(cv2.blur(frame, (3, 3)), cv2.COLOR_BGR2HSV)
        least = np.array([0, round(255 * LEAST_SATURATION), LEAST_BRIGHTNESS])
        vivid, hues = cv2.inRange(colours, least, np.full(3, 255)), cv2.extractChannel(colours, 0)
        return {
            c: _patch(cv2.bitwise_and(cv2.LUT(hues, table), vivid))
            for c, table in self._hues.items()
        }

    def _markers(self, frame: Image) -> dict[Mark, Spot]:
        outlines, numbers, _ = self._detector.detectMarkers(frame)
        seen = [] if numbers is None else [*map(int, np.ravel(numbers))]
        pairs = zip(seen, outlines, strict=True)
        return {n: _square(np.reshape(o, (4, 2))) for n, o in pairs if seen.count(n) == 1}


def _hue_table(colour: str) -> Image:
    """OpenCV's hues are in steps of 2°."""
    middle, width = hue_degrees(colour)
    return np.where(abs((2 * np.arange(256) - middle + 180) % 360 - 180) <= width, 255, 0).astype(
        "u1"
    )


def _patch(mask: Image) -> Spot:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = np.array([0, 0, *map(cv2.contourArea, outlines)])
    rival, largest = np.sort(areas)[-2:]
    if largest < LEAST_PATCH_PIXELS or rival > RIVAL_SHARE * largest:
        return Spot()
    outline = outlines[int(areas.argmax()) - 2]
    left, top, width, height = cv2.boundingRect(outline)
    if not (0 < left < mask.shape[1] - width and 0 < top < mask.shape[0] - height):
        return Spot()  # the picture's edge has cut some off, and so moved its middle
    m = cv2.moments(outline)
    turn_rad = math.atan2(2 * m["mu11"], m["mu20"] - m["mu02"]) / 2
    return Spot(m["m10"] / m["m00"], m["m01"] / m["m00"], turn_rad)


def _square(corners: Image) -> Spot:
    """In perspective, its middle is where the diagonals cross."""
    first, second, third, fourth = np.column_stack([corners, np.ones(4)])
    x, y, scale = np.cross(np.cross(first, third), np.cross(second, fourth)).tolist()
    across = second - first + third - fourth
    return Spot(x / scale, y / scale, math.atan2(across[1], across[0]))


def sightings(sensor: SensorSettings) -> Iterator[dict[str, Any]]:
    """Every frame is taken as it comes, since those that wait in a queue go stale."""
    cv2.setNumThreads(1)  # the other cores are the loop's
    camera, find = cv2.VideoCapture(sensor.device), Finder(sensor)
    if not camera.isOpened():
        raise BadInputError(
            f"webcam {sensor.device!r} did not open: check `device` under [sensor] against "
            "/dev/video*, that nothing else is using it, and that you are in the video group"
        )
    camera.set(cv2.CAP_PROP_FRAME_WIDTH, sensor.pixels[0])
    camera.set(cv2.CAP_PROP_FRAME_HEIGHT, sensor.pixels[1])
    camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)
    while camera.grab():
        taken_s, (was_read, frame) = time.time() - sensor.delay_s, camera.retrieve()
        if was_read and (size := frame.shape[1::-1]) != sensor.pixels:
            raise BadInputError(f"the webcam's frames are {list(size)}: set `pixels` to that")
        if was_read:
            yield {"t": taken_s, "value": find(frame)}
    raise BadInputError(f"webcam {sensor.device!r} has stopped giving frames")
