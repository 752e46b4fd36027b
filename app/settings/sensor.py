"""The [sensor] section of a settings file."""

import colorsys
import re
from dataclasses import dataclass

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.loop.records import MOST_SAMPLE_NUMBERS

STANDARD_INPUT, WEBCAM, OVERHEAD = "-", "webcam", "overhead"
# For each simulated sensor: its dimensions, usual noise and usual tolerance, in its own units.
SIMULATED = {"tracker": (3, 0.001, 0.005), "camera": (2, 0.5, 5.0), OVERHEAD: (0, 0.0007, 0.0)}
MOST_EXTRAS = MOST_SAMPLE_NUMBERS - 3
# A webcam gives each thing's pixel and its turn.
THING_NUMBERS, ARUCO_MARKERS = 3, 50
# The middle of each hue, and how far from that it still counts, in degrees.
COLOURS = {
    "red": (357, 17),
    "orange": (27, 12),
    "yellow": (55, 15),
    "green": (120, 45),
    "cyan": (182, 16),
    "blue": (222, 23),
    "purple": (272, 26),
    "pink": (320, 20),
}
OWN_COLOUR_DEGREES, LEAST_SATURATION = 18, 0.35

Mark = str | int  # a colour, or an ArUco marker's number


def hue_degrees(colour: str) -> tuple[float, float]:
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        return COLOURS[checks.choice("colour", colour, [*COLOURS])]
    hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(colour[1:]))
    if saturation < LEAST_SATURATION:
        raise BadInputError(f"colour {colour} is too near grey to be told from shadows")
    return 360 * hue, OWN_COLOUR_DEGREES


def is_python(source: str) -> bool:
    return ".py:" in source or source.endswith(".py")


@dataclass(frozen=True)
class SensorSettings:
    """docs/settings.md explains each setting. A 0 stands for what suits the source."""

    source: str = ""
    measures: str = "tip"
    dimensions: int = bounded(0, 0, 3)
    extras: int = bounded(0, 0, MOST_EXTRAS)
    tolerance: float = bounded(0.0, 0, 1e9)
    max_age_s: float = bounded(0.25, 0.01, 1)
    noise: float | None = None
    delay_s: float = bounded(0.05, 0, 1)
    pixels: tuple[int, ...] = (640, 480)
    device: int | str = 0
    marker: Mark = "green"
    things: tuple[Mark, ...] = ()
    things_height_m: float = bounded(0.05, 0, 1)

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        checks.text("source", self.source)
        checks.choice("measures", self.measures, ("tip", "reward", "other"))
        if self.noise is not None:
            checks.number("noise", self.noise, 0, 1e9)
        sides = checks.plain(self.pixels)
        checks.numbers("pixels", sides, 2, 16, 16_384)
        object.__setattr__(
            self, "pixels", tuple(checks.whole_number("pixels", s, 16, 16_384) for s in sides)
        )
        if (
            not isinstance(self.things, list | tuple)
            or len(self.things) * THING_NUMBERS > MOST_EXTRAS
        ):
            raise BadInputError(
                f"things must be a list of at most {MOST_EXTRAS // THING_NUMBERS} marks"
            )
        object.__setattr__(self, "things", tuple(self.things))
        self._check_marks()
        if self.source == WEBCAM:
            self._suit_webcam()
        elif self.is_simulated:
            dimensions, noise, tolerance = SIMULATED[self.source]
            if self.source == OVERHEAD:
                object.__setattr__(self, "measures", "other")
                object.__setattr__(self, "extras", THING_NUMBERS * max(len(self.things), 1))
            elif self.measures != "tip" or self.dimensions not in (0, dimensions) or self.extras:
                raise BadInputError(
                    f"the {self.source} measures the tip in {dimensions} dimensions"
                )
            if self.delay_s > self.max_age_s:
                raise BadInputError("with delay_s above max_age_s, every sample would be late")
            object.__setattr__(self, "dimensions", dimensions)
            object.__setattr__(self, "tolerance", self.tolerance or tolerance)
            object.__setattr__(self, "noise", noise if self.noise is None else self.noise)
        elif self.measures == "reward":
            if self.dimensions > 1:
                raise BadInputError("a reward is one number, so dimensions must be 1")
            object.__setattr__(self, "dimensions", 1)

    def _check_marks(self) -> None:
        if not isinstance(self.device, str):
            checks.whole_number("device", self.device, 0, 255)
        for mark in (self.marker, *self.things):
            if isinstance(mark, str):
                hue_degrees(mark)
            else:
                checks.whole_number("an ArUco marker", mark, 0, ARUCO_MARKERS - 1)

    def _suit_webcam(self) -> None:
        dimensions = 2 * (self.measures == "tip")
        if self.measures == "reward" or self.dimensions not in (0, 2):
            raise BadInputError("the webcam gives pixels, so it cannot stand in for this sensor")
        if not self.marks:
            raise BadInputError("a webcam that does not follow the tip needs things to look for")
        if len(set(self.marks)) < len(self.marks):
            raise BadInputError(f"the webcam cannot tell two of {list(self.marks)} apart")
        if self.delay_s >= self.max_age_s:
            raise BadInputError("with delay_s above max_age_s, every sample would be late")
        object.__setattr__(self, "dimensions", dimensions)
        object.__setattr__(self, "extras", THING_NUMBERS * len(self.things))
        object.__setattr__(self, "tolerance", self.tolerance or SIMULATED["camera"][2])

    @property
    def marks(self) -> tuple[Mark, ...]:
        """All that a webcam looks for."""
        return (self.marker,) * (self.measures == "tip") + self.things

    @property
    def width(self) -> int:
        """How many numbers a sample has."""
        return self.dimensions + self.extras

    def __bool__(self) -> bool:
        return bool(self.source)

    @property
    def is_simulated(self) -> bool:
        return self.source in SIMULATED
