"""Every public Python call that the arm does not pace, beside a floor."""

import itertools
import tempfile
import timeit
from contextlib import chdir
from pathlib import Path

import gymnasium
import numpy as np
from tables import heading, row

import gibbsarm.sim.environments  # noqa: F401
from gibbsarm import Arm, Skill
from gibbsarm.controller import Controller
from gibbsarm.sim.gridworld import plan
from gibbsarm.storage.records import load_records

SEED = 77


def seconds(call):
    count = int(0.05 / timeit.timeit(call, number=1)) // 2 + 1
    return min(timeit.repeat(call, number=count, repeat=3)) / count


def controller_calls(states, actions):
    def make():
        return Controller([-1] * states, [1] * states, [-1] * actions, [1] * actions, SEED)

    controller, seen = make(), np.random.default_rng(SEED).uniform(-1, 1, (256, states))
    state, action = itertools.cycle(seen).__next__, controller.act(seen[0])
    for _ in range(300):
        controller.step(state()[0], state())
    controller.save(name := f"{states}.gibbs")
    saved, size = Path(name).read_bytes(), f"{states} + {actions} dimensions"
    layer = np.ones((controller.settings.tiles, states), np.float32)
    first, lookups = seen[0].astype(np.float32), 2 * controller.settings.replay_updates
    product = "a product of tiles by states", seconds(lambda: layer @ first)
    products = f"{lookups} such products", lookups * product[1]
    reading = "reading the file", seconds(Path(name).read_bytes)
    writing = "writing the file", seconds(lambda: Path("copy").write_bytes(saved))
    calls = {
        "Controller()": (make, "filling as much memory", seconds(lambda: bytearray(saved))),
        "act": (lambda: controller.act(state()), *product),
        "q": (lambda: controller.q(state(), action), *product),
        "step": (lambda: controller.step(0.1, state()), *products),
        "learn": (lambda: controller.learn(state(), action, 0.1, state()), *products),
        "predict, 256": (lambda: controller.predict(seen), "256 products", 256 * product[1]),
        "save": (lambda: controller.save(name), *writing),
        "load": (lambda: Controller.load(name), *reading),
    }
    return {f"`{call}`, {size}": each for call, each in calls.items()}


def arm_calls(arm):
    """A simulated second of holding still is the floor for each second of motion."""
    second_s, random = seconds(lambda: arm.wait(50)) / 50, np.random.default_rng(SEED)
    points = itertools.cycle(random.uniform((0.18, -0.15, 0.06), (0.3, 0.15, 0.2), (50, 3)))
    poses, openings = itertools.cycle([[0.8, 0, 0, 0, 0], [-0.2] * 5]), itertools.cycle([0, 1])
    skill = arm.learn("reach", out="short")
    arm.learn("reach", minutes=60, out="long")
    pose_rad = np.zeros(5)

    def step():
        pose_rad[:] = skill.next_joints(pose_rad, [0.25, 0, 0.1])

    moving = "holding still for 2 s", 2 * second_s
    tick = "a tick of holding still", second_s / 20
    calls = {
        "`Arm.simulate`": (lambda: Arm.simulate().close(), *moving),
        "`move_to`": (lambda: arm.move_to(next(points)), *moving),
        "`move_to`, straight": (lambda: arm.move_to(next(points), straight=True), *moving),
        "`move_joints`": (lambda: arm.move_joints(next(poses)), *moving),
        "`grip`": (lambda: arm.grip(next(openings)), *moving),
        "`perform`": (lambda: arm.perform(skill, next(points)), *moving),
        "`tip_m`": (lambda: arm.tip_m, *tick),
        "`next_joints`": (step, *tick),
    }
    for run, length in (("short", "2 minutes"), ("long", "60 minutes")):
        for name, call, file in (
            ("Skill.load", Skill.load, "checkpoint.gibbs"),
            ("load_records", load_records, "records/0001.ticks"),
        ):
            reading_s = seconds(Path(run, file).read_bytes)
            calls[f"`{name}`, {length}"] = (
                (lambda c=call, r=run: c(r)),
                "reading the file",
                reading_s,
            )
    return calls


def gymnasium_calls():
    def stepper(name):
        env = gymnasium.make(name).unwrapped
        env.reset(seed=SEED)
        action = env.action_space.sample()
        return lambda: env.step(action * 0)

    lake_s = seconds(stepper("FrozenLake-v1"))
    return {
        "`Reach-v0`'s `step`": (
            stepper("gibbsarm/Reach-v0"),
            "Pendulum-v1's",
            seconds(stepper("Pendulum-v1")),
        ),
        "`plan`, a million moves": (
            lambda: plan("flag-maze", steps=10**6),
            "as many of FrozenLake-v1's",
            10**6 * lake_s,
        ),
    }


def measure(findings):
    lines = [heading("Call", "µs", "Beside", "Times that")]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Arm.simulate(seed=SEED) as arm:
        calls = arm_calls(arm) | controller_calls(3, 1) | controller_calls(40, 12)
        for name, (call, floor, floor_s) in (calls | gymnasium_calls()).items():
            took_s = seconds(call)
            lines.append(row(name, f"{took_s * 1e6:,.1f}", floor, f"{took_s / floor_s:,.2f}"))
    findings.table("calls", lines)
