"""The simulated sensors, and the damage that only they can see."""

import numpy as np
import pytest
from reach_success import new_lesson
from support.arms import ARMS, EXAMPLES

from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.settings import load_settings

TIP_M = Chain(ARMS["so101"]).tip_m
POSE_RAD = np.array([0.4, -0.3, 0.5, 0.2, 0.1])
PIXELS = EXAMPLES.parent / "pixels.toml"


def success_after(lesson, ticks):
    lesson.rig.loop.run(lesson.task, ticks)
    return lesson.skill.simulated_score().success_rate


def damaged_tip_m(pose_rad=POSE_RAD, **damage):
    return SimulatedRig(load_settings(None, damage=damage)).loop.sensor.true_value(pose_rad)


def test_each_damage_moves_the_tip_as_it_should():
    whole_m = TIP_M(POSE_RAD)
    assert damaged_tip_m(tick=1, jammed="elbow_flex") == pytest.approx(whole_m)
    assert damaged_tip_m(jammed="elbow_flex") == pytest.approx(TIP_M(POSE_RAD * [1, 1, 0, 1, 1]))
    assert damaged_tip_m(reversed="elbow_flex") == pytest.approx(TIP_M(POSE_RAD * [1, 1, -1, 1, 1]))
    tool_m = Chain(ARMS["so101"]).tip_rotation(POSE_RAD) @ [0.03, 0, 0.04]
    assert damaged_tip_m(tool_m=[0.03, 0, 0.04]) == pytest.approx(whole_m + tool_m)
    # At the zero pose, 226 mm of arm lie ahead of the middle of the forearm.
    bend_m = damaged_tip_m(np.zeros(5), bent="elbow_flex") - TIP_M(np.zeros(5))
    assert abs(bend_m[1]) == pytest.approx(0.226 * np.sin(np.radians(20)), abs=0.003)
    sag_m = damaged_tip_m(sag_degrees=5) - whole_m
    assert -0.05 < sag_m[2] < -0.01


def test_samples_are_as_late_and_noisy_as_set_and_matched_to_their_poses():
    lesson = new_lesson(sensor="tracker", servo="ideal")
    lesson.rig.loop.records = RecordRing(5, 3)
    lesson.rig.loop.run(lesson.task, 2000)
    records = lesson.rig.loop.records.drain()
    assert (records["sample_age_ns"][1:] == 50e6).all()
    np.testing.assert_allclose(records["sample_joints_rad"][1:], records["joints_rad"][:-1])
    noise_m = records["sample"] - [TIP_M(pose) for pose in records["sample_joints_rad"]]
    assert noise_m.std(axis=0) == pytest.approx([0.001] * 3, rel=0.06)
    assert np.abs(noise_m.mean(axis=0)).max() < 1e-4


@pytest.mark.parametrize(("kind", "share_left"), [("reversed", 0.5), ("jammed", 0.92)])
@pytest.mark.heavy
def test_the_learner_recovers_without_a_restart(kind, share_left):
    damage = {kind: "elbow_flex"}
    lessons = [new_lesson(seed=seed, damage={"tick": 4000, **damage}) for seed in range(3)]
    before, at_once, after = (
        np.mean([success_after(lesson, ticks) for lesson in lessons]) for ticks in (4000, 1, 2400)
    )
    assert before > 0.85
    assert at_once < share_left * before
    assert after > 0.8 * before


@pytest.mark.heavy
def test_an_arm_with_no_model_learns_pixels():
    lessons = [new_lesson(PIXELS, seed=seed) for seed in range(3)]
    assert not lessons[0].rig.loop.guard.model.has_geometry
    assert np.mean([success_after(lesson, 6000) for lesson in lessons]) >= 0.9


def test_a_tip_that_leaves_the_picture_is_brought_back():
    lesson = new_lesson(PIXELS)
    lesson.rig.loop.run(lesson.task, 6000)
    assert lesson.rig.loop.tick_count == 6000
    assert 50 < lesson.rig.loop.sensor.missing < 3000


@pytest.mark.heavy
def test_resuming_across_the_damage_equals_running_straight_through(gibbsarm, tmp_path):
    (tmp_path / "d.toml").write_text('[damage]\ntick = 150\njammed = "elbow_flex"\n')
    straight = gibbsarm("learn", "d.toml", "--steps", 300)
    gibbsarm("learn", "d.toml", "--steps", 100, "--out", "parts")
    gibbsarm("learn", "--resume", "parts", "--steps", 100)
    resumed = gibbsarm("learn", "--resume", "parts", "--steps", 100)
    assert resumed.json["weights_sha256"] == straight.json["weights_sha256"]
    assert gibbsarm("eval", "parts").json["success_rate"] == straight.json["after"]["success_rate"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[damage]\njammed = "elbow"', "did you mean 'elbow_flex'"),
        ("[damage]\ntick = 5", "[damage] needs jammed"),
        (
            '[damage]\nsag_degrees = 5\n[sensor]\nsource = "a.py:f"\ndimensions = 1\ntolerance = 1',
            "tracker or camera",
        ),
        ("[sensor]\ndimensions = 2", "needs a source"),
        ('[sensor]\nsource = "a.py:f"', "needs dimensions"),
        ('[sensor]\nsource = "a.py:f"\ndimensions = 2', "needs a tolerance"),
        ('[sensor]\nsource = "camera"\ndimensions = 3', "in 2 dimensions"),
        ('[sensor]\nsource = "camera"\ndelay_s = 0.5', "every sample would be late"),
        ('[sensor]\nsource = "fifo"\ndimensions = 2\ntolerance = 1', "needs --port"),
        (f'arm = "{EXAMPLES}/so101-box.toml"', "needs a [sensor]"),
        (f'arm = "{EXAMPLES}/so101-box.toml"\n[sensor]\nsource = "camera"', "set simulated_arm"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(gibbsarm, tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    refused = gibbsarm("learn", "s.toml")
    assert (refused.code, cause in refused.json["error"]) == (2, True), refused.json
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("options", [{"sensor": "camera"}, {"damage": {"jammed": "shoulder_pan"}}])
def test_a_live_sensor_is_never_taken_for_frozen(options):
    lesson = new_lesson(**options)
    for ticks in (0, 100, 1100):
        lesson.rig.run(lesson.task, ticks)
        assert lesson.skill.simulated_score().fault is None
