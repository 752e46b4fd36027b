"""Samples from another process, in a real-time loop."""

import json
import os
import threading
import time

import numpy as np
import pytest

from gibbsarm.controller.loop.realtime import RealTimeClock
from gibbsarm.controller.loop.records import Event, RecordRing
from gibbsarm.controller.loop.sensor import SampleKind
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.outside.samples import judge
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.settings.sensor import SensorSettings
from gibbsarm.skills import new_skill


def sensor(dimensions, extras=0):
    return SensorSettings("-", dimensions=dimensions, extras=extras)


@pytest.mark.parametrize(
    "value",
    [
        [1],
        [1, 2, 3],
        [1, "2"],
        "12",
        [1, float("nan")],
        [1, 1e300],
        [[1, 2]],
        [[1], 2],
        [True] * 2,
        {},
        [1, 10**400],
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_value_is_malformed(value):
    sample = judge({"t": time.time(), "value": value}, sensor(2))
    assert (sample.kind, "2 finite numbers" in sample.problem) == (SampleKind.MALFORMED, True)


@pytest.mark.parametrize("taken", [None, "now", float("nan"), -1, 1e12, 10**400, [1]], ids=type)
def test_a_bad_time_is_malformed(taken):
    assert "Unix time" in judge({"t": taken, "value": 1}, sensor(1)).problem


def test_a_sound_sample_keeps_its_age_and_value():
    sample = judge(
        {"t": time.time() - 100, "value": [3, 4.5], "note": "extra keys are fine"}, sensor(2)
    )
    assert (sample.kind, sample.value) == (SampleKind.SEEN, (3, 4.5))
    assert 100 <= sample.age_s < 110
    assert judge({"t": time.time(), "value": None}, sensor(2)).kind == SampleKind.UNSEEN


def test_only_the_extras_may_be_out_of_view():
    sample = judge({"t": time.time(), "value": [1, 2, None, 4, float("nan")]}, sensor(2, 3))
    np.testing.assert_array_equal(sample.value, [1, 2, np.nan, 4, np.nan])
    for value in ([None, 2, 3, 4, 5], [1, 2, 3, 4, float("inf")], [1, 2]):
        assert judge({"t": time.time(), "value": value}, sensor(2, 3)).kind == SampleKind.MALFORMED


def practise_on_lines(tmp_path, lines_for, ticks):
    """`lines_for` gives what the sensor says, from the count of its turns and the first joint."""
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "s.toml").write_text('[sensor]\nsource = "pipe"\ndimensions = 1\ntolerance = 0.01')
    skill, done = new_skill(tmp_path / "s.toml"), threading.Event()
    rig = SimulatedRig(skill.settings, clock=RealTimeClock(20))
    ring = rig.loop.records = RecordRing(5, 3)

    def speak():
        with (tmp_path / "pipe").open("w") as pipe:
            while not done.wait(0.02):
                lines = lines_for(rig.loop.tick_count, rig.loop.arm.joints_rad()[0])
                if lines is None:
                    break
                texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
                print(*texts, sep="\n", file=pipe, flush=True)

    speaker = threading.Thread(target=speak, daemon=True)
    speaker.start()
    task, _ = skill.practice(rig)
    with rig:
        outcome = rig.run(task, ticks)
        fault, counts = rig.explain(outcome), rig.summary().figures
        done.set()
        speaker.join()
    return counts, task, ring.drain(), outcome, fault


@pytest.mark.wire
def test_late_and_malformed_samples_are_counted_and_never_learned_from(tmp_path):
    def lines_for(_, angle_rad):
        bad = [{"t": time.time() - 3, "value": 777}, {"t": time.time(), "value": [777, 7]}, "777{"]
        return [{"t": time.time(), "value": angle_rad}, *bad]

    counts, task, records, outcome, _ = practise_on_lines(tmp_path, lines_for, 60)
    assert outcome == Outcome.FINISHED
    assert counts["late_samples"] > 30
    assert counts["malformed_samples"] > 60
    assert task.state["progress"]["moves_seen"] > 10
    assert np.abs(task.state["moves"]).max() < 3
    used = records[records["events"] & Event.NO_SAMPLE == 0]
    assert np.abs(used["sample"][:, 0] - used["sample_joints_rad"][:, 0]).max() < 0.16


@pytest.mark.wire
def test_the_arm_holds_while_the_sensor_is_silent_and_then_stops(tmp_path):
    def lines_for(tick, angle_rad):
        return [{"t": time.time(), "value": angle_rad}] if tick < 15 else []

    counts, task, records, outcome, fault = practise_on_lines(tmp_path, lines_for, 1000)
    assert (outcome, "silent" in fault) == (Outcome.SENSOR_LOST, True)
    assert np.ptp(records["goals_rad"][:15], axis=0).max() > 0.05
    assert not np.ptp(records["goals_rad"][25:], axis=0).any()
    assert task.state["progress"]["moves_seen"] < 22
    assert counts["missing_samples"] > 50


@pytest.mark.wire
def test_a_closed_pipe_stops_the_run_at_once(tmp_path):
    def lines_for(tick, angle_rad):
        return [{"t": time.time(), "value": angle_rad}] if tick < 5 else None

    *_, records, outcome, fault = practise_on_lines(tmp_path, lines_for, 1000)
    assert (outcome, fault) == (Outcome.SENSOR_LOST, "lost the sensor: its pipe was closed")
    assert len(records) < 60
