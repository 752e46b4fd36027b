"""`gibbsarm watch`."""

import os
import select
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.controller import BadInputError
from gibbsarm.storage.run import Run

USUAL_PORT = 8642


@click.command()
@click.argument("run", type=Run)
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets your whole network see it.")
@click.option(
    "--http-port", type=click.IntRange(0, 65535), metavar="N", help=f"{USUAL_PORT} if free."
)
@click.option("--attached", is_flag=True, hidden=True)  # to a `learn`, by standard input
@with_console
def watch(console: Console, /, run: Run, host: str, http_port: int | None, attached: bool) -> int:
    os.nice(19)
    from gibbsarm.views.live import server_for

    if not attached:
        run.learned()
    server = None
    if http_port is None:
        with suppress(BadInputError):
            server = server_for(run, host, USUAL_PORT)
    with server or server_for(run, host, http_port or 0) as server:
        console.result["url"] = url = f"http://{host}:{server.server_port}/"
        console.say(f"Watch it at {url}")
        console.finish()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with suppress(KeyboardInterrupt):
            select.select([sys.stdin] * attached, [], [])
    return Exit.DONE


@contextmanager
def being_watched(run: Run) -> Iterator[None]:
    """By a process of its own, which ends when this one does, however that is."""
    command = [sys.executable, "-P", "-m", "gibbsarm", "watch", "--attached", "--", str(run.path)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=2, start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()
