"""The loose things that a simulated table may hold, each about its own marker."""

import math
from typing import NamedTuple

from gibbsarm.controller.motion.model import Solid


class Piece(NamedTuple):
    """A box, or with no width an upright cylinder. Sizes are in multiples of the thing's height,
    and mass in multiples of the cube's.
    """

    length: float
    width: float
    mass: float
    x: float = 0.0
    y: float = 0.0


SHAPES = {
    "cube": (Piece(1, 1, 1),),
    "cylinder": (Piece(1.1, 0, 1),),
    "bar": (Piece(2.4, 0.7, 1.5),),
    # Two thirds of its mass is in the short leg.
    "L": (Piece(2, 0.7, 0.6, 0, -0.2), Piece(0.7, 0.7, 1.2, 0.65, 0.5)),
}


def solids(shape: str, height_m: float, foot_m: float) -> tuple[Solid, ...]:
    """To draw it by."""

    def solid(piece: Piece) -> Solid:
        sides = 4 if piece.width else 16
        turns = [math.tau * (n + 0.5) / sides for n in range(sides)]
        half = [
            size / (math.sqrt(2) if piece.width else 2)
            for size in (piece.length, piece.width or piece.length)
        ]
        rim = [(piece.x + half[0] * math.cos(t), piece.y + half[1] * math.sin(t)) for t in turns]
        return Solid(
            tuple((x * height_m, y * height_m, foot_m + z) for x, y in rim for z in (0, height_m))
        )

    return tuple(map(solid, SHAPES[shape]))
