"""The picture that `learn` leaves. Matplotlib would double the memory that it needs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gibbsarm.skills.exhibits import Exhibit, Motion
from gibbsarm.views.drawing import HEIGHT, SOLIDS, STYLES, TEXT, WIDTH, Drawing, Mark
from gibbsarm.views.report import draw
from gibbsarm.views.scene import draw_still

if not hasattr(ImageDraw.ImageDraw, "circle"):  # as in Raspberry Pi OS 12
    raise ImportError("pictures need Pillow 10.4")

# It is drawn at this many pixels to a drawing's unit, then halved to smooth it.
SCALE, CAPTION_HEIGHT = 3, 30
ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}


def save_picture(exhibits: Sequence[Exhibit], path: Path) -> None:
    painted([draw_still(e) if isinstance(e, Motion) else draw(e) for e in exhibits]).save(path)


def painted(drawings: Sequence[Drawing]) -> Image.Image:
    """Side by side."""
    width, height = SCALE * WIDTH // 2, SCALE * (HEIGHT + CAPTION_HEIGHT) // 2
    image = Image.new("RGB", (width * len(drawings), height))
    for place, drawing in enumerate(drawings):
        image.paste(_oversized(drawing).reduce(2), (place * width, 0))
    return image


def _oversized(drawing: Drawing) -> Image.Image:
    image = Image.new("RGB", (SCALE * WIDTH, SCALE * (HEIGHT + CAPTION_HEIGHT)), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(11 * SCALE)
    for mark in (*drawing.marks, Mark("middle", (WIDTH / 2, -14), drawing.caption)):
        shifted = np.reshape(mark.points, (-1, 2)) + np.array([0, CAPTION_HEIGHT])
        points = [(x, y) for x, y in (SCALE * shifted).tolist()]
        colour, width = STYLES.get(mark.style, (TEXT, 0))
        if mark.style in ANCHORS:
            pen.text(points[0], mark.words, colour, font, ANCHORS[mark.style])
        elif mark.style in SOLIDS:
            pen.polygon(points, SOLIDS[mark.style][0])
            pen.line([*points, points[0]], SOLIDS[mark.style][1], 2)
        elif width and len(points) == 1:
            pen.circle(points[0], width * SCALE, colour)
        elif width:
            pen.line(points, colour, width * SCALE, "curve")
    return image
