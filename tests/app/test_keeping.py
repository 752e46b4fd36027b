"""No slip may cost a user what the arm has learned, and damaged records say so."""

import errno
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from crashes import killed_at_random

from gibbsarm.controller import Controller
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.storage.records import load_records
from gibbsarm.storage.run import Run, tick_of

SENSOR = """
import os, numpy as np
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.sim.builtin_arms import SO101
chain, noise = Chain(SO101), np.random.default_rng(0)
def tip(joints_rad):
    seen = [0.3, 0, 0.2] if os.path.exists("stuck") else chain.tip_m(joints_rad)
    return seen + noise.normal(0, {jitter_m}, 3)
"""
TASK = "class T:\n    def reward(self, arm): return {}"


@pytest.fixture(autouse=True)
def no_picture(monkeypatch):
    monkeypatch.setattr("gibbsarm.skills.reach.ReachSkill.picture", lambda _: [])


def write_sensor(jitter_m):
    Path("s.py").write_text(SENSOR.format(jitter_m=jitter_m))
    Path("s.toml").write_text('[sensor]\nsource = "s.py:tip"\ndimensions = 3\ntolerance = 0.005')


@pytest.mark.parametrize("jitter_m", [0, 0.0005])
def test_a_stuck_sensor_stops_everything_soon_and_costs_nothing(gibbsarm, jitter_m):
    write_sensor(jitter_m)
    good = gibbsarm("learn", "s.toml", "--steps", 800, "--out", "run").json
    Path("stuck").touch()
    reached = gibbsarm("reach", "run", "--to", "0.2,0.15,0.1")
    assert (reached.code, reached.json["stop_reason"]) == (3, "sensor_frozen")
    assert reached.json["results"] == []
    assert gibbsarm("reach", "run", "--to", "0.3,0.1,0.2").json["stop_reason"] == "sensor_frozen"
    assert gibbsarm("eval", "run").json["stop_reason"] == "sensor_frozen"
    spoiled = gibbsarm("learn", "--resume", "run", "--steps", 2000).json
    assert spoiled["stop_reason"] == "sensor_frozen"
    assert spoiled["steps"] < 860
    assert np.ptp(load_records("run")["joints_rad"][802:], axis=0).max() < np.radians(65)

    assert [each["tick"] for each in gibbsarm("rewind", "run").json["stretches"]] == [0, 800]
    back = Path(gibbsarm("rewind", "run", "--to", 2).json["run"])
    assert Controller.load(back / "checkpoint.gibbs").weights_sha256 == good["weights_sha256"]
    assert len(load_records(back)) == 800
    Path("stuck").unlink()
    assert gibbsarm("learn", "--resume", back, "--steps", 5).json["steps"] == 805
    assert "stretch 3" in gibbsarm("rewind", "run", "--to", 3).json["error"]


@pytest.mark.parametrize(("measures", "reason"), [("tip", "sensor_frozen"), ("other", "finished")])
def test_a_tasks_sensor_must_follow_the_tip_unless_it_says_not(gibbsarm, measures, reason):
    write_sensor(0.0005)
    Path("stuck").touch()
    Path("t.py").write_text(TASK.format("arm.sensor[2]"))
    Path("s.toml").write_text(Path("s.toml").read_text() + f'\nmeasures = "{measures}"')
    result = gibbsarm("learn", "s.toml", "--task", "t.py:T", "--steps", 200)
    assert result.json["stop_reason"] == reason


def test_a_copied_project_runs_its_own_task(gibbsarm, monkeypatch):
    Path("first").mkdir()
    monkeypatch.chdir("first")
    Path("t.py").write_text(TASK.format(1))
    gibbsarm("learn", "--task", "t.py:T", "--steps", 100)
    gibbsarm("learn", "--resume", "runs/1", "--steps", 1, "--out", "deep/er/copy")
    assert np.linalg.norm(load_records("runs/1")["tip_m"], axis=1).min() > 0.05
    monkeypatch.chdir("..")
    shutil.copytree("first", "second")
    Path("second/t.py").write_text(TASK.format(2))
    for run in ("second/runs/1", "second/deep/er/copy"):
        assert gibbsarm("eval", run, "--steps", 100).json["mean_reward"] == 2


@pytest.mark.parametrize(
    ("damage", "flaw", "rows_left"),
    [
        (
            lambda content: content[: -264 * 10],
            "10 ticks have no record, the first being tick 50",
            50,
        ),
        (lambda content: content[: -264 * 20] + bytes(2640) + content[-2640:], "tick 40", 50),
        (lambda content: content[:50], "0002.ticks is damaged", 30),
        (lambda content: bytes(len(content)), "0002.ticks is damaged", 30),
    ],
    ids=["truncated", "zeroed rows", "torn header", "all zeros"],
)
def test_damaged_records_are_said_to_be_and_the_rest_opens(gibbsarm, damage, flaw, rows_left):
    gibbsarm("learn", "--steps", 30, "--out", "run")
    gibbsarm("learn", "--resume", "run", "--steps", 30)
    path = Path("run/records/0002.ticks")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(UserWarning, match="not whole") as warned:
        assert len(load_records("run")) == rows_left
    assert flaw in str(warned[0].message)
    assert flaw in Path(gibbsarm("report", "run").json["report"]).read_text()
    assert gibbsarm("learn", "--resume", "run", "--steps", 1).code == 0


def test_records_leave_the_last_of_the_disk_to_the_checkpoint(gibbsarm, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**7))
    result = gibbsarm("learn", "--steps", 50, "--out", "run")
    assert (result.code, result.json["dropped_records"]) == (0, 50)
    assert "less than 16 MB" in result.errors
    assert Checkpoint.read("run/checkpoint.gibbs").arrays["loop/ticks"] == 50


def test_practice_stops_when_it_cannot_be_saved_and_room_is_kept_till_then(gibbsarm, monkeypatch):
    write, saves, reserves = Checkpoint.write, [], []

    def failing_later(checkpoint, path):
        saves.append(int(checkpoint.arrays["loop/ticks"][0]))
        if len(saves) > 3:
            raise OSError(errno.EIO, "Input/output error", str(path))
        write(checkpoint, path)

    def note_reserve(descriptor, _, size):
        reserves.append(size > Path("run/checkpoint.gibbs").stat().st_size)

    monkeypatch.setattr(Checkpoint, "write", failing_later)
    monkeypatch.setattr("os.posix_fallocate", note_reserve)
    Path("often.toml").write_text("checkpoint_seconds = 0.05\nsteps = 100_000_000")
    result = gibbsarm("learn", "often.toml", "--out", "run")
    assert (result.code, result.json["stop_reason"]) == (3, "disk_failed")
    assert Checkpoint.read("run/checkpoint.gibbs").arrays["loop/ticks"] == saves[2]
    assert reserves == [True, True]
    assert not list(Path("run").glob(".*"))


def test_a_kill_at_any_moment_leaves_a_run_that_resumes(tmp_path):
    run, ticks = Run(tmp_path / "run"), []
    for _ in killed_at_random(run.path, 4, np.random.default_rng(0)):
        ticks.append(tick_of(run.learned()))
        assert load_records(run.path)["tick"][: ticks[-1]].tolist() == list(range(ticks[-1]))
    assert ticks == sorted(ticks)


def test_two_processes_that_save_to_one_path_leave_one_whole_checkpoint(tmp_path):
    script = """if 1:
        import sys
        from gibbsarm.controller import Controller
        controller = Controller([0], [1], [0], [1], seed=int(sys.argv[1]))
        for _ in range(30):
            controller.save(sys.argv[2])
            Controller.load(sys.argv[2])
    """
    path = tmp_path / "shared.gibbs"
    savers = [subprocess.Popen([sys.executable, "-c", script, seed, path]) for seed in "12"]
    assert [saver.wait() for saver in savers] == [0, 0]
    assert Controller.load(path).seed in (1, 2)


def test_a_score_that_a_fault_cut_short_says_so(gibbsarm, monkeypatch):
    run = SimulatedRig.run

    def stalling_tours(rig, task, ticks):
        if not hasattr(task, "visited"):
            return run(rig, task, ticks)
        run(rig, task, 350)
        return Outcome.STALLED

    monkeypatch.setattr(SimulatedRig, "run", stalling_tours)
    result = gibbsarm("learn", "--steps", 5)
    assert (result.json["after"]["goals"], "stalled" in result.json["after"]["error"]) == (3, True)
    assert "scoring stopped early" in result.errors
