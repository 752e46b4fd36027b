"""A report: one HTML page that needs no library and no network."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from typing import Any

from gibbsarm.skills.exhibits import (
    Curve,
    Exhibit,
    Histogram,
    Motion,
    Overlay,
    Scatter,
    Section,
    Table,
)
from gibbsarm.views.charts import draw_curve, draw_histogram, draw_overlay, draw_scatter
from gibbsarm.views.drawing import SOLIDS, Drawing
from gibbsarm.views.scene import draw_motion

DRAWERS: dict[type, Any] = {
    Curve: draw_curve,
    Overlay: draw_overlay,
    Scatter: draw_scatter,
    Histogram: draw_histogram,
    Motion: draw_motion,
}
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 920px; margin: 2em auto;
  padding: 0 1em }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(320px, 1fr)); gap: 1em }
figure { margin: 0 } figcaption { font-size: 14px; color: #555 } h2 { margin: 1.6em 0 .3em }
table { border-collapse: collapse; align-self: start }
td, th { padding: .25em 1.2em .25em 0; border-bottom: 1px solid #e3e8ee; text-align: left }
text { font-size: 12px } polyline { stroke-linejoin: round; stroke-linecap: round }
.controls { display: flex; gap: .6em; align-items: center; font-size: 14px } input { flex: 1 }
button { width: 5em } output { width: 3.5em } polygon { stroke-width: .6; stroke-linejoin: round }
""" + "".join(
    f".{name} {{ fill: {fill}; stroke: {edge} }}" for name, (fill, edge) in SOLIDS.items()
)
PLAYER = """
for (const controls of document.querySelectorAll(".controls")) {
  const [button, slider, clock] = controls.children;
  const frames = controls.parentNode.querySelectorAll("g");
  const frameSeconds = controls.dataset.seconds / frames.length;
  let shown = 0, plays;
  const show = number => {
    frames[shown].setAttribute("display", "none");
    frames[slider.value = shown = number].removeAttribute("display");
    clock.value = (number * frameSeconds).toFixed(1) + " s";
  };
  const play = on => button.textContent = (plays = on) ? "Pause" : "Play";
  button.onclick = () => play(!plays);
  slider.oninput = () => { play(false); show(slider.valueAsNumber); };
  setInterval(() => plays && show((shown + 1) % frames.length), 1000 * frameSeconds);
  play(!matchMedia("(prefers-reduced-motion)").matches);
  show(0);
}
"""


def draw(exhibit: Exhibit) -> Drawing:
    drawing: Drawing = DRAWERS[type(exhibit)](exhibit)
    return drawing


def page(title: str, contents: Iterable[str | Section], flaws: list[str]) -> str:
    warnings = (f"<p><b>The records are not whole: {escape(flaw)}.</b></p>" for flaw in flaws)
    return framed(title, "".join(warnings) + html_of(contents), PLAYER)


def framed(title: str, body: str, script: str) -> str:
    """The page may run this script alone, and fetch only from where it came."""
    title, digest = escape(title), b64encode(sha256(script.encode()).digest()).decode()
    allowed = f"style-src 'unsafe-inline'; script-src 'sha256-{digest}'; connect-src 'self'"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; {allowed}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n"
        f"{body}\n<script>{script}</script></html>\n"
    )


def html_of(contents: Iterable[str | Section]) -> str:
    return "\n".join(
        _section(p) if isinstance(p, Section) else f"<p>{escape(p)}</p>" for p in contents
    )


def _section(section: Section) -> str:
    pieces = (_table(e) if isinstance(e, Table) else draw(e).svg() for e in section.exhibits)
    return f"<h2>{section.heading}</h2><section>{''.join(pieces)}</section>"


def _table(table: Table) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        texts = (f"{cell:,}" if type(cell) is int else escape(str(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    return f"<table>{row(table.headings, 'th')}{''.join(row(r, 'td') for r in table.rows)}</table>"
