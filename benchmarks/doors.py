"""Every command, as a process: on a small input and a large one, beside a floor."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from timeit import timeit
from typing import NamedTuple
from urllib.request import urlopen

import mujoco
import numpy as np
from calls import seconds
from learners import Gibbsarm
from tables import heading, row

from gibbsarm import Arm
from gibbsarm.sim.gridworld import Gridworld, plan
from gibbsarm.sim.gridworld.planner import usual_steps
from gibbsarm.skills.gym import EnvSettings
from gibbsarm.skills.gym_environment import Training

EXAMPLES = Path(__file__).parents[1] / "examples"
GIBBSARM = Path(sys.executable).with_name("gibbsarm")
WITHOUT_PILLOW = "import sys, gibbsarm.__main__ as m; sys.modules['PIL'] = None; m.main()"
TEN_HOURS, SEED = 720_000, 77
# What `validate` took on the machine of docs/benchmarks.md, with 2,048 tiles and 16 replays.
EARLIER_VALIDATE_S = 27


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(*command, rounds=3):
    """The quickest of a few. GNU time is between, as a child's peak counts its parent's memory."""
    costs = []
    for _ in range(rounds):
        began = time.perf_counter()
        timed = ["/usr/bin/time", "-qf%M", "-opeak", *map(str, command)]
        done = subprocess.run(timed, capture_output=True, stdin=subprocess.DEVNULL, text=True)
        costs.append(Cost(time.perf_counter() - began, int(Path("peak").read_text()) * 1024e-6))
        assert done.returncode == 0, f"{command}: {done.stderr}"
        if costs[-1].seconds > 3:
            break
    return min(costs)


def of(line, **options):
    return cost(GIBBSARM, *line.split(), **options)


@contextmanager
def serving(line):
    """Yields its JSON, and how long that took to come."""
    began = time.perf_counter()
    command = [GIBBSARM, *line.split(), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield json.loads(process.stdout.readline()), time.perf_counter() - began
        finally:
            process.terminate()


def points(count):
    drawn = np.random.default_rng(SEED).uniform((0.18, -0.15, 0.06), (0.3, 0.15, 0.2), (count, 3))
    return " ".join("--to {:.3f},{:.3f},{:.3f}".format(*point) for point in drawn)


def as_if_on_a_port(run):
    """A replay takes only those, and ten hours of one would take ten hours."""
    with Path(run, "records/0001.ticks").open("r+b") as file:
        header = file.readline().replace(b'"hardware": false', b'"hardware":  true')
        file.seek(0)
        file.write(header)


def arm_of(links):
    """desk3, with so many more links that do not turn."""
    text = (EXAMPLES / "arms/desk3.urdf").read_text()
    tip = text.rsplit('<child link="', 1)[1].split('"')[0]
    names = [tip, *(f"more{number}" for number in range(links))]
    more = "".join(
        f'<link name="{child}"/><joint name="{child}" type="fixed"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="0.001 0 0"/></joint>'
        for parent, child in itertools.pairwise(names)
    )
    Path(name := f"links{links}.urdf").write_text(text.replace("</robot>", f"{more}</robot>"))
    return name


def maze(side):
    cells = np.where(np.random.default_rng(SEED).random((side, side)) < 0.15, "#", ".")
    cells[0], cells[:, -1] = ".", "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    Path(name := f"maze{side}.txt").write_text("\n".join(map("".join, cells)))
    return name


def bare_work_s():
    """MuJoCo's steps alone; the learner's and the environment's; the gridworld's moves."""
    with Arm.simulate(task="push") as arm:
        scene, data = arm.world.scene, arm.world.data
        physics_s = seconds(lambda: mujoco.mj_step(scene, data)) * 600 / scene.opt.timestep
    steps = Training(EnvSettings("Pendulum-v1"), None, 0).steps
    move_s = seconds(lambda: plan("dyna-maze", steps=10**7)) / 10**7
    return {
        "learn --task push, 10 minutes": physics_s,
        "learn --env Pendulum-v1, 2,000 steps": timeit(steps.__next__, number=2000),
        "plan, 10 by 10": move_s * plan(maze(10)).steps,
        "plan, 100 by 100": move_s * usual_steps(Gridworld.load(maze(100)).mdp, "heap"),
    }


def commands(findings, numpy_s, tick_s):
    learner = Gibbsarm(SEED)
    learner.train(2400)
    began = time.perf_counter()
    learner.score()
    goal_s = (time.perf_counter() - began) / 200
    of(f"learn --seed {SEED} --out short", rounds=1)
    of(f"learn --seed {SEED} --steps {TEN_HOURS} --out long", rounds=1)
    for run in ("short", "long"):
        as_if_on_a_port(run)
    read_s = cost("cksum", "long/records/0001.ticks").seconds
    # Each command, and the work in it that cannot be avoided.
    doors = {
        "--help": ("--help", 0),
        "learn --help": ("learn --help", 0),
        "learn, 2 minutes": (f"learn --seed {SEED}", 2400 * tick_s),
        "learn, 60 minutes": (f"learn --seed {SEED} --minutes 60", 72_000 * tick_s),
        "eval, 200 goals": ("eval short", 200 * goal_s),
        "eval, 5,000 goals": ("eval short --goals 5000", 5000 * goal_s),
        "reach, 1 point": (f"reach short {points(1)}", goal_s),
        "reach, 100 points": (f"reach short {points(100)}", 100 * goal_s),
        "move, 1 point": (f"move {points(1)}", goal_s),
        "move, 100 points": (f"move {points(100)}", 100 * goal_s),
        "report, 2 minutes": ("report short", 400 * goal_s),
        "report, 10 hours": ("report long", 400 * goal_s + read_s),
        "report --csv, 10 hours": ("report long --csv", 400 * goal_s + read_s),
        "replay, 2 minutes": ("replay short", 2400 * tick_s),
        "replay, 10 hours": ("replay long", TEN_HOURS * tick_s),
        "rewind, 10 hours": ("rewind long", 0),
    }
    rest = {
        "fit, 20 s": f"fit {EXAMPLES}/fit.toml --seconds 20 --out fit20.urdf",
        "fit, 200 s": f"fit {EXAMPLES}/fit.toml --seconds 200 --out fit200.urdf",
        "learn --task push, 10 minutes": "learn --task push",
        "learn --env Pendulum-v1, 2,000 steps": "learn --env Pendulum-v1 --steps 2000",
        "plan, 10 by 10": f"plan {maze(10)}",
        "plan, 100 by 100": f"plan {maze(100)}",
        "paper arm, 2 trials": "paper arm --trials 2 --thousands 5",
        "paper sweeping, 100 runs": "paper sweeping --runs 100 --maze-runs 2",
        "validate": "validate",
        "doctor": "doctor",
        "init": "init",
        "firmware export": "firmware export",
    }
    costs = {name: of(line) for name, (line, _) in doors.items()}
    costs |= {name: of(line, rounds=1) for name, line in rest.items()}
    with serving("watch long") as (served, ready_s):
        began = time.perf_counter()
        urlopen(served["url"]).read()
        costs["watch, to its page"] = Cost(ready_s + time.perf_counter() - began, np.nan)
    with serving("emulate --calibration emulated.toml") as (served, ready_s):
        port = f"--port {served['port']} --calibration emulated.toml"
        costs["emulate, until ready"] = Cost(ready_s, np.nan)
        costs["doctor --port"], costs["release"] = of(f"doctor {port}"), of(f"release {port}")
        line = f"learn {port} --yes --steps 200"
        costs["learn --port, 200 ticks"] = of(line, rounds=1)
        bare = cost(sys.executable, "-c", WITHOUT_PILLOW, *line.split(), rounds=1)
        costs["The same with no Pillow, so no picture"] = bare

    work_s = bare_work_s() | dict.fromkeys([*costs][-2:], 200 / 20)
    lines = [heading("Command", "Seconds", "Times its floor", "MB")]
    for name, (took_s, megabytes) in costs.items():
        floor_s = numpy_s + (doors[name][1] if name in doors else work_s.get(name, 0))
        size = "" if np.isnan(megabytes) else f"{megabytes:.0f}"
        lines.append(row(name, f"{took_s:.2f}", f"{took_s / floor_s:.1f}", size))
    findings.table("commands", lines)
    return costs


def judge(findings, costs, numpy_s, tick_s):
    findings.target("`--help` is no slower than importing NumPy", costs["--help"][0] <= numpy_s)
    for minutes in (2, 60):
        work_s = costs[f"learn, {minutes} minutes"].seconds - costs["learn --help"].seconds
        share = minutes * 1200 * tick_s / work_s
        findings.target(f"{share:.0%} of a {minutes}-minute `learn` is learning", share >= 0.5)
    times = EARLIER_VALIDATE_S / costs["validate"].seconds
    findings.target(f"`validate` is {times:.1f} times as fast as it was, of 4", times >= 4)
    on_port_mb = costs["learn --port, 200 ticks"].megabytes
    findings.target(f"`learn` on a port peaks at {on_port_mb:.0f} MB, of 45", on_port_mb < 45)
    most_mb = max(megabytes for name, (_, megabytes) in costs.items() if "10 hours" in name)
    findings.target(f"A ten-hour run is read in {most_mb:.0f} MB, of 100", most_mb < 100)


def growth(findings):
    jobs = {
        "ticks": ("learn --steps {}", 2400, 24_000),
        "tiles": ("learn --set controller.tiles={}", 1024, 10_240),
        "goals": ("eval short --goals {}", 200, 2000),
        "links, from 5 to the most, 32": ("learn --arm {}", arm_of(0), arm_of(27)),
    }
    lines = [heading("Ten times the", "Command", "Time", "Memory")]
    for what, (line, usual, large) in jobs.items():
        multiples = np.divide(of(line.format(large)), of(line.format(usual)))
        lines.append(row(what, line.split()[0], *(f"{each:.1f}" for each in multiples)))
        findings.target(f"Time and memory grow no faster than {what}", (multiples <= 10).all())
    findings.table("growth", lines)


def measure(findings):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        numpy_s = cost(sys.executable, "-c", "import numpy", rounds=7).seconds
        tick_s = Gibbsarm(SEED).train(8000).mean()
        print(f"Importing NumPy takes {numpy_s:.3f} s, and a tick {tick_s * 1e6:.0f} µs.")
        judge(findings, commands(findings, numpy_s, tick_s), numpy_s, tick_s)
        growth(findings)
