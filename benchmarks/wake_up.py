"""Wake-up lateness at 1 kHz against cyclictest, at the same priority, on the same core and load."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tables import heading, row

from gibbsarm.controller.loop.realtime import PRIORITY

# The two take turns, since a machine's noise comes and goes.
ROUNDS, SECONDS = 8, 5
FIGURES = {"median": 50, "p99": 99, "p99.9": 99.9, "max": 100}


def gibbsarm_us():
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "paper.toml")
        settings.write_text('rate_hz = 1000\n[controller]\npreset = "paper"')
        command = [sys.executable, "-m", "gibbsarm", "bench", settings, "--seconds", str(SECONDS)]
        done = subprocess.run(
            [*command, "--json"], capture_output=True, check=True, stdin=subprocess.DEVNULL
        )
    result = json.loads(done.stdout)
    assert result["machine"]["policy"] == "SCHED_FIFO", "this needs real-time priority"
    return [*(result["wake_up"][f"{name}_us"] for name in FIGURES), result["overruns"]]


def cyclictest_us():
    options = (
        f"-p{PRIORITY} -a{max(os.sched_getaffinity(0))} -i1000 -l{SECONDS * 1000} -t1 -m -N -v"
    )
    # Given a file, it prints only once it has a batch, and from a thread of ordinary priority.
    with tempfile.TemporaryFile("w+") as file:
        subprocess.run(["cyclictest", *options.split()], stdout=file, check=True)
        file.seek(0)
        rows = [line.split(":") for line in file if line.count(":") == 2]
    late_us = np.array([int(late) for thread, _, late in rows if thread.strip() == "0"]) / 1000
    assert len(late_us) > 0.99 * SECONDS * 1000
    return [*np.percentile(late_us, [*FIGURES.values()]), np.count_nonzero(late_us > 500)]


def measure(findings):
    lines, ratios = [heading("Load", "Program", *FIGURES, "Overruns", "p99 ratio")], []
    for load, busy_loops in (("Idle", 0), ("Every core busy", os.cpu_count())):
        with ExitStack() as running:
            for _ in range(busy_loops):
                busy = running.enter_context(
                    subprocess.Popen([sys.executable, "-c", "while 1: pass"])
                )
                running.callback(busy.kill)
            ours, theirs = np.transpose(
                [(gibbsarm_us(), cyclictest_us()) for _ in range(ROUNDS)], (1, 0, 2)
            )
        ratios.append(np.median(ours[:, 1]) / np.median(theirs[:, 1]))
        for name, rounds, ratio in (
            ("gibbsarm", ours, f"**{ratios[-1]:.2f}**"),
            ("cyclictest", theirs, ""),
        ):
            times_us = [*np.median(rounds[:, :3], axis=0), rounds[:, 3].max()]
            cells = (f"{time_us:,.0f} µs" for time_us in times_us)
            lines.append(row(load, name, *cells, int(rounds[:, 4].sum()), ratio))
    findings.table("wake-up", lines)
    findings.target("p99 wake-up lateness is within 1.1 times cyclictest's", max(ratios) <= 1.1)
