"""Draws docs/pushing.gif: the first half minute of a run, beside its last."""

import tempfile
from pathlib import Path

from PIL import Image

from gibbsarm.rigs.wiring import Venue
from gibbsarm.skills.practise import practise
from gibbsarm.storage.records import load_records
from gibbsarm.views.drawing import Drawing
from gibbsarm.views.picture import painted
from gibbsarm.views.scene import draw_motion

TICKS, SPEED_UP = 600, 2.5

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        skill = practise(Venue(), None, None, Path(folder, "run"), own_task="push").skill
        rows = load_records(Path(folder, "run"))
    parts = {"The first pushes": rows[80 : 80 + TICKS], "After ten minutes": rows[-TICKS:]}
    films = [draw_motion(skill.motion(*part)) for part in parts.items()]
    pictures = [
        painted([Drawing(film.caption, film.marks + film.frames[number]) for film in films])
        for number in range(len(films[0].frames))
    ]
    small = [picture.resize((880, 330)) for picture in pictures]
    palette = small[0].quantize(24, method=Image.Quantize.MAXCOVERAGE)
    first, *rest = (picture.quantize(palette=palette, dither=0) for picture in small)
    frame_ms = 1000 * films[0].seconds / len(pictures) / SPEED_UP
    out = Path(__file__).parents[1] / "docs/pushing.gif"
    first.save(out, save_all=True, append_images=rest, duration=frame_ms, loop=0)
