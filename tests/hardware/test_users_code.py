"""Users' tasks and sensors, and arms with no model, on emulated servos."""

import fcntl
import json
import os
import signal
import subprocess
import termios
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from support.bench import RAD_PER_TICK, ended
from support.processes import running, wait_until

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.records import Event
from gibbsarm.firmware_bridge.calibration_files import load_calibration
from gibbsarm.storage.records import load_records

pytestmark = pytest.mark.wire

TASK = """
import time
class Lift:
    def reset(self, arm):
        pass
    def reward(self, arm):
        {}
        return arm.tip_m[2]
"""


def learn_task(bench, line, steps):
    (bench.folder / "lift.py").write_text(TASK.format(line))
    return bench.learn("--task", "lift.py:Lift", steps=steps)


@pytest.mark.parametrize(
    ("trouble", "reason"), [("1 / 0", "task_failed"), ("sum(range(10**14))", "task_hung")]
)
def test_a_task_that_raises_or_hangs_parks_the_arm(bench, trouble, reason):
    stopped = learn_task(bench, f"if arm.seconds > 1: {trouble}", 10**6)
    assert (stopped.code, stopped.json["stop_reason"]) == (3, reason)
    bench.assert_parked()
    bench.assert_gentle()
    records = load_records(bench.run)
    assert not np.ptp(records["goals_rad"][-max(len(records) - 30, 1) :], axis=0).any()
    assert Checkpoint.read(bench.run / "checkpoint.gibbs").arrays["learner/lessons"] > 5


def test_a_slow_task_slows_the_arm_but_not_the_loop(bench):
    finished = learn_task(bench, "time.sleep(0.12)", 60)
    assert finished.code == 0
    assert finished.json["late_task_ticks"] > 25 > 10 > finished.json["overruns"]
    records = load_records(bench.run)
    assert not records["action"][records["events"] & Event.TASK_LATE != 0].any()
    bench.assert_parked()


def teach_box(bench):
    def follow(words, *poses_rad):
        assert words in process.stderr.readline()
        time.sleep(0.2)
        bench.servo(0).position_tick, sound_tick = 3000, bench.servo(0).position_tick
        time.sleep(0.02)  # a wild reading
        bench.servo(0).position_tick = sound_tick
        for pose_rad in poses_rad:
            for place, angle_rad in enumerate(pose_rad):
                bench.servo(place).position_tick = 2048 + angle_rad / RAD_PER_TICK
            time.sleep(0.3)
        print(file=process.stdin, flush=True)

    wiring = "--port", bench.arm.port, "--out", bench.folder / "box.toml", "--json"
    with running(
        "teach", "--safe-box", "--ids", "1,2,3", *wiring, stdin=subprocess.PIPE
    ) as process:
        follow("stays with torque off", [0, 0.2, 0.2])
        follow("WHATEVER", [-0.4, -0.4, 0.1], [0.4, 0, 0.2])
        follow("Move joint_3 farther", [0, 0, -0.4], [0, 0.2, 0.2])
        assert ended(process).code == 0
    assert bench.only_read()
    (bench.folder / "s.toml").write_text(
        'arm = "box.toml"\n[sensor]\nsource = "-"\ndimensions = 2\ntolerance = 3'
    )
    bench.calibration = bench.folder / "box.toml"
    return load_calibration(bench.calibration)


@contextmanager
def watched_by_a_camera(bench, *arguments, clock=time.time, **options):
    def watch():
        with suppress(OSError, ValueError):
            while True:
                value = [300 * angle_rad for angle_rad in bench.arm.pose_rad[:2]]
                print(json.dumps({"t": clock(), "value": value}), file=pipe, flush=True)
                time.sleep(0.02)

    with bench.command(*arguments, "--yes", stdin=subprocess.PIPE, **options) as process:
        pipe, process.stdin = process.stdin, None
        threading.Thread(target=watch, daemon=True).start()
        yield process
    with suppress(OSError):
        pipe.close()


def test_an_arm_with_no_model_stays_in_its_taught_box_and_replays(bench, gibbsarm):
    box = teach_box(bench)
    assert box.servos[0].max_tick == pytest.approx(2048 + 0.4 / RAD_PER_TICK, abs=2)
    # Lessons begin after twenty long moves, which by chance take 40 to 100 ticks in so small a box.
    with watched_by_a_camera(bench, "learn", "s.toml", "--steps", 200, "--out", bench.run) as run:
        learned = ended(run)
    assert learned.code == 0, learned.errors
    for place, servo in enumerate(box.servos):
        ticks = [write.value for write in bench.goals(place)]
        assert servo.min_tick <= min(ticks) < max(ticks) - 100 < max(ticks) <= servo.max_tick
    assert not bench.goals(3)
    np.testing.assert_allclose(bench.arm.pose_rad[:3], [0, 0.2, 0.2], atol=0.03)
    assert not any(bench.torques())
    assert Checkpoint.read(bench.run / "checkpoint.gibbs").arrays["learner/lessons"] > 30
    assert gibbsarm("replay", bench.run).json["identical"]

    copy, widest = bench.run / "arm.toml", f"max_tick = {box.servos[0].max_tick}"
    copy.write_text(copy.read_text().replace(widest, "max_tick = 2100"))
    bench.calibration, since_s = copy, time.monotonic()
    with watched_by_a_camera(bench, "learn", "--resume", bench.run, "--steps", 60) as run:
        assert ended(run).code == 0
    assert max(write.value for write in bench.goals(0, since_s)) <= 2100


def test_nothing_moves_without_a_box_outside_it_or_with_a_dead_sensor(bench):
    travel = bench.arm.write_calibration(bench.folder / "travel.toml")
    assert "has no safe box" in bench.finish("learn", "--arm", travel, "--yes").json["error"]
    lerobot, _ = bench.calibration, teach_box(bench)
    with watched_by_a_camera(bench, "learn", "s.toml", clock=time.monotonic) as run:
        assert "check that t is Unix time" in ended(run).json["error"]
    assert "pipe was closed" in bench.finish("learn", "s.toml", "--yes").json["error"]
    assert "are simulated" in bench.finish("learn", "--sensor", "camera", "--yes").json["error"]
    bench.servo(0).position_tick = 2048 + 0.46 / RAD_PER_TICK
    assert "outside the safe box" in bench.finish("learn", "s.toml", "--yes").json["error"]
    bench.calibration = lerobot
    assert "give no other" in bench.finish("learn", "s.toml", "--yes").json["error"]
    assert bench.only_read()


def test_a_signal_that_also_ends_the_task_still_parks(bench):
    (bench.folder / "lift.py").write_text(TASK.format("pass"))
    with bench.practising("--task", "lift.py:Lift") as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(children), signal.SIGTERM)
        time.sleep(0.08)
        process.terminate()
        assert ended(process).code == 128 + signal.SIGTERM
    bench.assert_parked()


def test_the_arm_does_not_rise_for_a_sensor_that_has_ended(bench):
    (bench.folder / "s.py").write_text(
        "import os, threading\n"
        "def sense(joints_rad):\n    threading.Timer(0.1, os._exit, [0]).start()\n    return 1"
    )
    (bench.folder / "s.toml").write_text('[sensor]\nsource = "s.py:sense"\nmeasures = "reward"')
    keyboard, terminal = os.openpty()
    with bench.command("learn", "s.toml", stdin=terminal) as process:
        wait_until(lambda: "will rise" in process.stderr.readline())
        time.sleep(1)
        os.write(keyboard, b"y\n")
        assert ended(process).json["stop_reason"] == "sensor_lost"
    os.close(keyboard)
    os.close(terminal)
    assert bench.only_read()


def test_a_key_is_the_emergency_stop_when_samples_come_on_standard_input(bench):
    teach_box(bench)
    keyboard, terminal = os.openpty()
    options = {
        "start_new_session": True,
        "preexec_fn": lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0),
    }
    with watched_by_a_camera(bench, "learn", "s.toml", "--out", bench.run, **options) as process:
        bench.wait_ticks(5)
        os.write(keyboard, b" ")
        wait_until(lambda: "Type park" in process.stderr.readline())
        os.write(keyboard, b"leave\n")
        assert ended(process).json["stop_reason"] == "emergency_stop"
    os.close(keyboard)
    os.close(terminal)
