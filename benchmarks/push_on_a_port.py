"""The whole path on emulated servos under gravity, seen only through a webcam's rendered frames."""

import itertools
import json
import math
import subprocess
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
from support.arms import ARMS
from support.bench import Bench
from support.browser import chromium
from support.processes import running
from support.watchers import Camera, filming, write_body

from gibbsarm.firmware_bridge.kits import FOLDED_RAD
from gibbsarm.rigs.emulated import EmulatedArm
from gibbsarm.settings import load_settings
from gibbsarm.storage.records import History
from gibbsarm.storage.run import Run

GOALS_M = (0.25, 0.07), (0.23, -0.01), (0.28, -0.07), (0.26, 0.0)
ROUNDS = 3
CORNERS = np.array([*itertools.product((-1, 1), repeat=3)])[:, ::-1]


class Table(Bench):
    """The cube is out of the way until `put_cube`."""

    def __init__(self, arm, folder):
        super().__init__(arm, Path(folder))
        body = write_body(self.folder / "body.urdf", ARMS["so101"], [0] * 5)
        self.camera = Camera(body, **Camera.aimed((0.72, 0.03, 0.45), (0.25, 0, 0.08)))
        self._videos = (self.folder / f"video{number}" for number in itertools.count())

    def put_cube(self, x_m, y_m):
        self.arm.world.data.qpos[6:8] = x_m, y_m

    def frame(self):
        data = self.arm.world.data
        corners_m = data.xpos[-1] + 0.025 * CORNERS @ data.xmat[-1].reshape(3, 3).T
        return self.camera.frame(
            self.arm.pose_rad, cube=corners_m if data.xpos[-1, 0] < 0.6 else None
        )

    @contextmanager
    def webcam(self):
        """Yields the device, which is the same link each time."""
        with filming(next(self._videos), self.frame) as video:
            (device := self.folder / "webcam").unlink(missing_ok=True)
            device.symlink_to(video)
            yield device

    def filmed(self, *arguments):
        with self.webcam(), self.command(*arguments, "--yes") as process:
            printed, errors = process.communicate(timeout=900)
        assert process.returncode in (0, 1), errors
        return json.loads(printed)


@contextmanager
def table(folder):
    physics = load_settings(None, own_task="push", physics={"cubes": [[1, 0, 0]]}).physics
    with EmulatedArm(ARMS["so101"], None, (1.5, *FOLDED_RAD[1:]), physics) as arm:
        bench = Table(arm, folder)
        (bench.folder / "s.toml").write_text(
            f'[sensor]\nsource = "webcam"\ndevice = "{bench.folder}/webcam"\nthings = ["blue"]'
        )
        yield bench


def in_simulation(bench, *arguments):
    with running(*arguments, "--json", cwd=bench.folder) as process:
        printed, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    return json.loads(printed)


@contextmanager
def page_open(bench):
    with running("watch", "run", "--http-port", 0, "--json", cwd=bench.folder) as watcher:
        url = json.loads(watcher.stdout.readline())["url"]
        command = ["nice", "-n", "19", *chromium(bench.folder), "--remote-debugging-port=0", url]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            time.sleep(3)
            yield
            browser.terminate()


def measure(folder, seed):
    """The fit's report, each goal's true error, the hardest touch of the table, and lateness."""
    with table(folder) as bench:
        fitted = bench.filmed("fit", "s.toml", "--keep-tip", "--seed", seed)
        in_simulation(
            bench,
            "learn",
            "s.toml",
            "--task",
            "push",
            "--arm",
            "fitted.urdf",
            "--seed",
            seed,
            "--out",
            "run",
        )
        bench.put_cube(0.255, 0)
        for page in (nullcontext, page_open) * ROUNDS:  # in turns, as the machine's mood drifts
            with page(bench):
                learned = bench.filmed("learn", "--resume", "run", "--minutes", 0.75)
        late_ns = [rows["late_ns"] for rows in History.of(Run(bench.run)).rows[1:]]
        late_us = [np.percentile(np.hstack(late_ns[first::2]), [50, 99]) / 1000 for first in (0, 1)]
        print(f"Of the last 20 pushes of practice, {learned['last_success_rate']:.0%} arrived.")
        errors_m = []
        for goal_m in GOALS_M * 2:
            bench.filmed("reach", "run", "--to", "{},{}".format(*goal_m))
            errors_m.append(math.dist(bench.arm.world.cubes_m[0, :2], goal_m))
        print(f"The cube is {'upright' if bench.arm.world.data.xmat[-1, 8] > 0.7 else 'toppled'}.")
        return fitted, errors_m, bench.arm.world.peak_forces_n["table"], late_us
