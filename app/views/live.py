"""A live page of a run. It only reads the run's folder, so the loop cannot feel it."""

import ipaddress
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from gibbsarm.controller import BadInputError
from gibbsarm.skills import stored_skill
from gibbsarm.skills.comparison import where
from gibbsarm.skills.exhibits import Section
from gibbsarm.skills.skill import Skill
from gibbsarm.storage.records import History, latest_rows
from gibbsarm.storage.run import Run
from gibbsarm.views.report import draw, framed, html_of

# However many pages are open, each part is drawn no more often than this.
SECONDS_APART = {"/scene": 0.1, "/panels": 2.0}
RECENT_TICKS, IDLE_SECONDS = 6000, 3
BODY = '<p id="link"></p><div id="scene" style="max-width: 660px"></div><div id="panels"></div>'
SCRIPT = """
async function keepFresh(id, milliseconds) {
  try {
    if (!document.hidden) document.getElementById(id).innerHTML = await (await fetch(id)).text();
    link.textContent = "";
  } catch {
    link.textContent = "gibbsarm is no longer serving this page.";
  }
  setTimeout(keepFresh, milliseconds, id, milliseconds);
}
keepFresh("scene", 100);
keepFresh("panels", 2000);
"""


class LiveView:
    def __init__(self, run: Run) -> None:
        self._run, self._lock, self._drawn = run, threading.Lock(), dict[str, tuple[float, str]]()
        self._skill: Skill[Any] | None = None
        self._last_tick, self._moved_s = -1, time.monotonic() - IDLE_SECONDS
        self.parts: dict[str, Callable[[], str]] = {
            "/": lambda: framed(run.path.resolve().name, BODY, SCRIPT),
            "/scene": self._scene,
            "/panels": lambda: html_of(self._panels()),
        }

    def html(self, path: str) -> str:
        with self._lock:
            drawn_s, text = self._drawn.get(path, (-1e9, ""))
            if time.monotonic() - drawn_s >= SECONDS_APART.get(path, 0):
                try:
                    text = self.parts[path]()
                except (BadInputError, OSError) as error:
                    text = html_of([f"Waiting: {error}"] * (path == "/panels"))
                self._drawn[path] = time.monotonic(), text
            return text

    def _scene(self) -> str:
        self._skill = self._skill or stored_skill(self._run)
        if (rows := latest_rows(self._run, 1)) is None or not len(rows):
            return ""
        if (tick := int(rows["tick"][-1])) != self._last_tick >= 0:
            self._moved_s = time.monotonic()
        self._last_tick, is_live = tick, time.monotonic() - self._moved_s < IDLE_SECONDS
        caption = f"{self._skill.subject}, tick {tick + 1:,}: {'' if is_live else 'not '}practising"
        motion = self._skill.motion(caption, rows)
        return draw(motion).svg() if motion else html_of([caption])

    def _panels(self) -> Iterator[str | Section]:
        skill = self._skill = stored_skill(self._run)
        yield where(history := History.of(self._run))
        yield from skill.curves(history.rows)
        for rows in history.rows[-1:]:
            yield from skill.vitals(rows[-RECENT_TICKS:])


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def server_for(run: Run, host: str, port: int) -> ThreadingHTTPServer:
    view = LiveView(run)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            # Another site could otherwise read the page, by pointing its own name at this machine.
            asked = self.headers.get("Host", "").partition(":")[0]
            if _is_local(host) and not _is_local(asked):
                return self.send_error(HTTPStatus.FORBIDDEN)
            if self.path not in view.parts:
                return self.send_error(HTTPStatus.NOT_FOUND)
            body = view.html(self.path).encode(errors="replace")
            with suppress(OSError):
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(body)
            return None

        def log_message(self, *_: Any) -> None:
            pass

    try:
        return ThreadingHTTPServer((host, port), Handler)
    except (OSError, OverflowError) as error:
        raise BadInputError(f"cannot listen on {host}:{port}: {error}") from None
